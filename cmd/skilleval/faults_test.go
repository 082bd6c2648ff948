//go:build unix

package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"skilleval/internal/scripted"
	"skilleval/reports/runfile"
)

const apiKey = "sk-test-0123456789abcdef"

// rig is a folder with a suite, and a model that gets every seventh case wrong. Its tests run the
// real process.
type rig struct {
	*WithT
	t   *testing.T
	dir string
	url string

	mu    sync.Mutex
	asked map[string]int
	// fault sees each request first, and reports whether it has dealt with it.
	fault func(http.ResponseWriter, *http.Request, int) bool
}

func newRig(t *testing.T, cases int) *rig {
	t.Parallel()
	r := &rig{WithT: NewWithT(t), t: t, dir: t.TempDir(), asked: map[string]int{}}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.url = server.URL
	var tools, suite strings.Builder
	for i := range 8 {
		fmt.Fprintf(&tools, "s%d: Skill %d.\n", i, i)
	}
	for i := range cases {
		fmt.Fprintf(&suite, "- {id: '%d', request: '%d', skill: s%d}\n", i, i, i%8)
	}
	r.write("tools.yaml", tools.String())
	r.write("cases.yaml", suite.String())
	r.write("skilleval.yaml", "{skills: tools.yaml, cases: cases.yaml, model: gpt-4.1, mode: tools, format: json, base_url: '"+r.url+"'}")
	return r
}

func (r *rig) write(name, text string) {
	r.Expect(os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o600)).To(Succeed())
}

func (r *rig) read(name string) string {
	text, err := os.ReadFile(filepath.Join(r.dir, name))
	r.Expect(err).NotTo(HaveOccurred())
	return string(text)
}

func (r *rig) setFault(fault func(http.ResponseWriter, *http.Request, int) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fault = fault
}

func (r *rig) counts() (byCase map[string]int, total int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	byCase = map[string]int{}
	for id, n := range r.asked {
		byCase[id], total = n, total+n
	}
	return byCase, total
}

func (r *rig) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	var body bytes.Buffer
	if _, err := body.ReadFrom(req.Body); err != nil {
		return
	}
	id := scripted.Request{Body: body.String()}.User()
	i, _ := strconv.Atoi(id)
	r.mu.Lock()
	r.asked[id]++
	fault := r.fault
	r.mu.Unlock()
	if fault != nil && fault(w, req, i) {
		return
	}
	if i%7 == 0 {
		i++
	}
	scripted.Use(fmt.Sprint("s", i%8), "{}").Write(w, "gpt-4.1")
}

type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
}

func (r *rig) start(args ...string) *process {
	p := &process{Cmd: exec.CommandContext(r.t.Context(), args[0], args[1:]...)}
	p.Dir, p.Stdout, p.Stderr, p.Env = r.dir, &p.stdout, &p.stderr, append(os.Environ(), "OPENAI_API_KEY="+apiKey, "GITHUB_ACTIONS=", "GORACE=atexit_sleep_ms=0")
	r.Expect(p.Start()).To(Succeed())
	return p
}

func (r *rig) wait(p *process, code int) (gjson.Result, string) {
	r.t.Helper()
	_ = p.Wait() // the exit code says more
	r.Expect(p.ProcessState.ExitCode()).To(Equal(code), p.stderr.String())
	r.Expect(p.stdout.String() + p.stderr.String()).NotTo(ContainSubstring(apiKey))
	return gjson.Parse(p.stdout.String()), p.stderr.String()
}

func (r *rig) run(code int, args string) (gjson.Result, string) {
	r.t.Helper()
	return r.wait(r.start(strings.Fields("skilleval "+args)...), code)
}

// scored is what must be the same however a run came about.
func scored(summary gjson.Result) string {
	return summary.Get("[trials,errors,failed,usage.calls,usage.input,metrics.pass.value,metrics.pass.n,metrics.tokens.value,skills.s3.pass.value]|@ugly").Raw +
		fmt.Sprintf("%.9f", summary.Get("usage.spent").Float())
}

// signalAfter starts a command, and signals it once the server has had so many more requests.
func (r *rig) signalAfter(requests int, signal os.Signal, args string) *process {
	reached, left := make(chan struct{}), atomic.Int64{}
	left.Store(int64(requests))
	r.setFault(func(_ http.ResponseWriter, req *http.Request, _ int) bool {
		// Later requests hang, so that the command cannot finish before the signal.
		if n := left.Add(-1); n == 0 {
			close(reached)
		} else if n < -4 {
			<-req.Context().Done()
			return true
		}
		return false
	})
	p := r.start(strings.Fields("skilleval " + args)...)
	if requests > 0 {
		<-reached
	}
	r.Expect(p.Process.Signal(signal)).To(Succeed())
	_ = p.Wait() // it was signalled
	r.setFault(nil)
	return p
}

func TestKilledFiftyTimesAndResumed(t *testing.T) {
	r, rng := newRig(t, 1200), rand.New(rand.NewPCG(1, 1))
	clean, _ := r.run(0, "run --out clean.jsonl")
	askedWhenDone := map[string]int{}
	for range 50 {
		r.signalAfter(rng.IntN(16), syscall.SIGKILL, "run --out run.jsonl --resume")
		run, err := runfile.Open(filepath.Join(r.dir, "run.jsonl"))
		if err != nil {
			r.Expect(askedWhenDone).To(BeEmpty(), "only a run with no trial yet may be unreadable")
			continue
		}
		asked, _ := r.counts()
		for _, e := range run.Entries {
			if _, done := askedWhenDone[e.ID]; done {
				r.Expect(e.Trials).To(HaveLen(1), "a finished trial was lost")
			} else if len(e.Trials) > 0 {
				askedWhenDone[e.ID] = asked[e.ID]
			}
		}
		if text := r.read("run.jsonl"); rng.IntN(3) == 0 && strings.HasSuffix(text, "\n") {
			r.write("run.jsonl", text+`{"trial":{"case":"11`)
		}
	}
	r.run(3, "report run.jsonl")

	r.write("other.yaml", r.read("tools.yaml")+"s9: New.\n")
	for flags, what := range map[string]string{"--skills other.yaml": "skills", "--id 1": "cases", "--temperature 0": "temperature", "--repeats 2": "repeats"} {
		_, message := r.run(2, "run --out run.jsonl --resume "+flags)
		r.Expect(message).To(ContainSubstring("started with other " + what))
	}
	resumed, _ := r.run(0, "run --out run.jsonl --resume")
	r.Expect(scored(resumed)).To(Equal(scored(clean)))
	asked, _ := r.counts()
	r.Expect(len(askedWhenDone)).To(BeNumerically(">", 50))
	for id, n := range askedWhenDone {
		r.Expect(asked[id]).To(Equal(n), "a finished trial was paid for twice")
	}
}

func TestCtrlCLeavesAPartialRunThatPassesNothing(t *testing.T) {
	r := newRig(t, 200)
	r.run(0, "gate --baseline base.jsonl --accept")
	before := r.read("base.jsonl")
	p := r.signalAfter(30, os.Interrupt, "gate --baseline base.jsonl --accept")
	r.Expect(p.ProcessState.ExitCode()).To(Equal(3))
	r.Expect(r.read("base.jsonl")).To(Equal(before))
	partial, _ := r.run(3, "report .skilleval/runs/latest.jsonl")
	r.Expect(partial.Get("trials").Int()).To(And(BeNumerically(">", 0), BeNumerically("<", 200)))
	d, _ := r.run(3, "diff base.jsonl .skilleval/runs/latest.jsonl")
	r.Expect(d.Get("verdict").Str).To(Equal("undecided"))
	r.run(2, "gate --baseline .skilleval/runs/latest.jsonl")
	r.run(0, "gate --baseline base.jsonl --resume")
}

func TestAnUnreliableServerChangesNoScore(t *testing.T) {
	r := newRig(t, 200)
	clean, _ := r.run(0, "run")
	r.setFault(func(w http.ResponseWriter, req *http.Request, i int) bool {
		asked, _ := r.counts()
		switch rand.New(rand.NewPCG(uint64(i), uint64(asked[strconv.Itoa(i)]))).IntN(50) / 3 {
		case 0:
			http.Error(w, "down", http.StatusInternalServerError)
		case 1:
			panic(http.ErrAbortHandler)
		case 2:
			<-req.Context().Done()
		case 3:
			fmt.Fprint(w, "<html>Gateway</html>")
		case 4:
			w.Header().Set("Content-Length", "500")
			fmt.Fprint(w, `{"choices":[{"message":{"content":"Hel`)
		default:
			return false
		}
		return true
	})
	faulty, _ := r.run(0, "run --timeout 0.5 --concurrency 64")
	r.Expect(scored(faulty)).To(Equal(scored(clean)))
	_, total := r.counts()
	r.Expect(total).To(BeNumerically(">", 400+50))
}

func TestARefusedKeyOrSpentQuotaStopsAtOnce(t *testing.T) {
	r := newRig(t, 500)
	for cause, reply := range map[string]scripted.Reply{
		"refused the key": {Status: 401, Body: `{"error":{"message":"Incorrect API key: ` + apiKey + `"}}`},
		"quota":           {Status: 429, Body: `{"error":{"message":"Pay up","code":"insufficient_quota"}}`},
	} {
		r.setFault(func(w http.ResponseWriter, _ *http.Request, _ int) bool { reply.Write(w, ""); return true })
		_, before := r.counts()
		_, message := r.run(3, "run")
		r.Expect(strings.Split(strings.TrimSpace(message), "\n")).To(ConsistOf(ContainSubstring(cause)))
		_, after := r.counts()
		r.Expect(after - before).To(BeNumerically("<=", 16))
		r.Expect(r.read(".skilleval/runs/latest.jsonl")).NotTo(ContainSubstring(apiKey))
	}
}

func TestTheKeyStaysWithItsServer(t *testing.T) {
	r := newRig(t, 8)
	r.setFault(func(w http.ResponseWriter, req *http.Request, _ int) bool {
		scripted.Reply{Text: "You sent " + req.Header.Get("Authorization")}.Write(w, "m")
		return true
	})
	r.run(0, "run --out echo.jsonl --report echo.html")
	r.Expect(r.read("echo.jsonl") + r.read("echo.html")).To(And(ContainSubstring("You sent Bearer"), Not(ContainSubstring(apiKey)), Not(ContainSubstring(r.url))))

	elsewhere := scripted.Start(scripted.Follow(nil))
	defer elsewhere.Close()
	r.setFault(func(w http.ResponseWriter, req *http.Request, _ int) bool {
		http.Redirect(w, req, elsewhere.URL, http.StatusTemporaryRedirect)
		return true
	})
	_, message := r.run(3, "run")
	r.Expect(message).To(ContainSubstring("redirects"))
	r.Expect(elsewhere.Requests()).To(BeEmpty())
}

func TestAFileThatCannotBeWrittenLeavesTheBaseline(t *testing.T) {
	r := newRig(t, 300)
	r.run(0, "gate --baseline base.jsonl --accept")
	before := r.read("base.jsonl")

	// A limit on file size fails writes as a full disk does, here in the middle of the trials.
	_, message := r.wait(r.start("sh", "-c", "trap '' XFSZ; ulimit -f 150; exec skilleval gate --baseline base.jsonl --accept --out full.jsonl"), 3)
	r.Expect(message).To(ContainSubstring("cannot write the run file"))
	r.run(0, "gate --baseline base.jsonl --out full.jsonl --resume")

	_, calls := r.counts()
	folder := "cases.yaml" // no one, not even root, can make a file in this
	if os.Geteuid() != 0 {
		folder = "locked"
		r.Expect(os.Mkdir(filepath.Join(r.dir, folder), 0o500)).To(Succeed())
	}
	for _, flag := range []string{"--out", "--report"} {
		_, message = r.run(2, "gate --baseline base.jsonl --accept "+flag+" "+folder+"/out.json")
		r.Expect(message).To(ContainSubstring("cannot write"))
	}
	_, after := r.counts()
	r.Expect(after).To(Equal(calls), "it is found before any call")
	r.Expect(r.read("base.jsonl")).To(Equal(before))
}

func TestTwoRunsCannotShareAnOut(t *testing.T) {
	r := newRig(t, 16)
	started, release := make(chan struct{}, 16), make(chan struct{})
	r.setFault(func(http.ResponseWriter, *http.Request, int) bool { started <- struct{}{}; <-release; return false })
	first := r.start("skilleval", "run", "--out", "run.jsonl")
	<-started
	r.run(2, "run --out run.jsonl")
	_, message := r.run(2, "run --out run.jsonl --resume")
	r.Expect(message).To(ContainSubstring("another skilleval is writing"))
	close(release)
	summary, _ := r.wait(first, 0)
	r.Expect(summary.Get("trials").Int()).To(BeEquivalentTo(16))
}

func TestTheBudgetHoldsWithCallsInFlight(t *testing.T) {
	r := newRig(t, 300)
	const perCall = (100*2 + 10*8) / 1e6
	r.setFault(func(http.ResponseWriter, *http.Request, int) bool { time.Sleep(time.Millisecond); return false })
	_, message := r.run(2, "run --budget 1 --model unpriced")
	r.Expect(message).To(ContainSubstring("needs a price"))
	for _, budget := range []float64{0.02, 0.04} {
		summary, _ := r.run(3, fmt.Sprintf("run --out run.jsonl --resume --concurrency 32 --budget %v", budget))
		_, calls := r.counts()
		r.Expect(float64(calls) * perCall).To(And(BeNumerically("<=", budget), BeNumerically(">", 0.8*budget)))
		r.Expect(summary.Get("usage.spent").Float()).To(BeNumerically("~", float64(calls)*perCall, 1e-9))
	}
	r.run(0, "run --out run.jsonl --resume")
	_, calls := r.counts()
	r.Expect(calls).To(Equal(300))
}

func TestFourShardsWithOneKilledEqualOneRun(t *testing.T) {
	r := newRig(t, 400)
	single, _ := r.run(0, "run")
	r.signalAfter(20, syscall.SIGKILL, "run --shard 3/4 --out 3.jsonl")
	var others []*process
	for _, i := range []string{"1", "2", "4"} {
		others = append(others, r.start("skilleval", "run", "--shard", i+"/4", "--out", i+".jsonl"))
	}
	for _, p := range others {
		shard, _ := r.wait(p, 0)
		r.Expect(shard.Get("skills").Map()).To(HaveLen(2))
	}
	const merge = "merge 1.jsonl 2.jsonl 3.jsonl 4.jsonl --out all.jsonl"
	_, message := r.run(2, merge)
	r.Expect(message).To(ContainSubstring("3.jsonl: the run was cut off"))
	r.run(0, "run --shard 3/4 --out 3.jsonl --resume")
	merged, _ := r.run(0, merge)
	r.Expect(scored(merged)).To(Equal(scored(single)))
}
