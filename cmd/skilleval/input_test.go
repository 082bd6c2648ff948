//go:build unix

package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"skilleval/datasets/source"
	"skilleval/replay/models"
)

func TestFilesAsPeopleSaveThemScoreAsCleanOnes(t *testing.T) {
	r := newRig(t, 8)
	clean, _ := r.run(0, "run")
	excel := "我们的用例;;\r\n\r\nID;Request;SKILL\r\n"
	for i := range 8 {
		excel += fmt.Sprintf("%d;%d;s%d\r\n;;\r\n", i, i, i)
	}
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(excel, ";", "\t"))
	r.Expect(err).NotTo(HaveOccurred())
	r.write("tools.yaml", "\xef\xbb\xbf"+strings.ReplaceAll(r.read("tools.yaml"), "\n", "\r\n"))
	for _, text := range []string{excel, wide} {
		r.write("saved.csv", text)
		saved, _ := r.run(0, "run --cases saved.csv")
		r.Expect(scored(saved)).To(Equal(scored(clean)))
	}
	r.write("gbk.csv", "request,skill\n\xd6\xd0\xce\xc4,s1\n")
	_, message := r.run(2, "run --cases gbk.csv")
	r.Expect(message).To(ContainSubstring("gbk.csv:2: the text is not UTF-8"))
}

func TestInputPastALimitIsRefused(t *testing.T) {
	r := newRig(t, 1)
	bomb := "a0: &a0 [x, x, x]\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [*a%[3]d, *a%[3]d, *a%[3]d, *a%[3]d]\n", i, i, i-1)
	}
	r.write("bomb.yaml", bomb)
	r.write("deep.json", strings.Repeat("[", 1000)+strings.Repeat("]", 1000))
	r.write("long.jsonl", strings.Repeat("x", source.MaxLine+1))
	r.write("huge.csv", "")
	r.Expect(os.Truncate(filepath.Join(r.dir, "huge.csv"), source.MaxFileSize+1)).To(Succeed())
	r.write("newer.jsonl", `{"skilleval":99}`+"\n")
	for args, cause := range map[string]string{
		"run --cases bomb.yaml": "aliases expand past the limit", "run --skills deep.json": "nested deeper than the limit",
		"run --cases long.jsonl": "line is longer than the limit", "run --cases huge.csv": "larger than the limit", "report newer.jsonl": "upgrade skilleval",
	} {
		_, message := r.run(2, args)
		r.Expect(message).To(ContainSubstring(cause))
	}
	r.setFault(func(w http.ResponseWriter, _ *http.Request, _ int) bool {
		fmt.Fprint(w, strings.Repeat(" ", models.MaxReply+1))
		return true
	})
	_, message := r.run(3, "run")
	r.Expect(message).To(ContainSubstring("the reply is larger than the limit"))
}
