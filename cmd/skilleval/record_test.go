package main

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"skilleval/internal/scripted"
)

func TestTrafficWalkThrough(t *testing.T) {
	g := NewWithT(t)
	page, err := os.ReadFile("../../docs/traffic.md")
	g.Expect(err).NotTo(HaveOccurred())
	example, err := filepath.Abs("../../fixtures/example")
	g.Expect(err).NotTo(HaveOccurred())
	commands := regexp.MustCompile(`(?m)^skilleval (.*)$`).FindAllStringSubmatch(string(page), -1)
	g.Expect(commands).To(HaveLen(4))
	server := scripted.Start(func(r scripted.Request) scripted.Reply {
		if r.Turn() > 0 {
			return scripted.Reply{Text: "Done."}
		}
		return scripted.Use("order_status", `{"order_no":"`+regexp.MustCompile(`[A-Z]\d{8}`).FindString(r.User())+`"}`)
	})
	defer server.Close()
	t.Chdir(t.TempDir())
	proxyURL := ""
	args := func(step int) []string {
		words := strings.Fields(commands[step][1])
		for i := range words {
			words[i] = strings.NewReplacer("http://127.0.0.1:8080", server.URL, "http://127.0.0.1:8787/v1", proxyURL, "fixtures/example", example).Replace(words[i])
		}
		return words
	}
	follow := func(step int) string {
		var out bytes.Buffer
		g.Expect(execute(t.Context(), args(step), &out, &out)).To(Equal(exitFine), out.String)
		return out.String()
	}

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	printed, stdout := io.Pipe()
	code, recordArgs := make(chan int, 1), append(args(0), "--listen", "0")
	go func() {
		code <- execute(ctx, recordArgs, stdout, stdout)
		stdout.CloseWithError(nil)
	}()
	lines := bufio.NewReader(printed)
	g.Expect(lines.ReadString('\n')).To(HavePrefix("Recording to traffic.jsonl"))
	proxyURL, err = lines.ReadString('\n')
	g.Expect(err).NotTo(HaveOccurred())
	proxyURL = strings.TrimSpace(proxyURL)
	follow(1)
	interrupt()
	g.Expect(io.ReadAll(lines)).To(HavePrefix("Recorded 4 calls"))
	g.Expect(<-code).To(Equal(exitFine))

	g.Expect(follow(2)).To(HavePrefix("Added 3 cases to cases.yaml"))
	g.Expect(follow(3)).To(HavePrefix("100.0% agreement with the recording: 3 cases, 8 skills"))
}

func TestRecordListensOnlyOnLoopback(t *testing.T) {
	var out bytes.Buffer
	args := []string{"record", "--base-url", "http://127.0.0.1:1/v1", "--listen", "0.0.0.0:0", "--out", filepath.Join(t.TempDir(), "log.jsonl")}
	NewWithT(t).Expect(execute(t.Context(), args, &out, &out)).To(Equal(exitBadInput))
	NewWithT(t).Expect(out.String()).To(ContainSubstring("not a loopback address"))
}
