//go:build linux

// Bench times whole processes on one workload against a loopback server, and prints the tables of
// docs/speed.md. scripts/bench.sh installs the peers and runs it with no network.
//
//	bench -skilleval BINARY [-peers DIR] [peers] [scale] [others]
package main

import (
	"bytes"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

var (
	binary = flag.String("skilleval", "skilleval", "the skilleval binary")
	peers  = flag.String("peers", "", "the folder in which bench.sh installed the peers")
)

func main() {
	flag.Parse()
	tables := map[string]func(){"peers": sideBySide, "scale": scale, "others": others}
	switch args := flag.Args(); flag.Arg(0) {
	case "bare":
		bare(args[1], args[2], args[3])
	case "measure":
		measureChild(args[1:])
	default:
		for _, name := range []string{"peers", "scale", "others"} {
			if len(args) == 0 || slices.Contains(args, name) {
				tables[name]()
				fmt.Println()
			}
		}
	}
}

// measureChild runs a command and prints its time and peak memory last. Linux counts the memory
// of a process's parent at the fork as its own, so the parent must be a fresh, small process.
func measureChild(args []string) {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	start := time.Now()
	must(cmd.Run())
	fmt.Printf("\nmeasured %d %d", time.Since(start), cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
}

func self() string {
	path, err := os.Executable()
	must(err)
	return path
}

// bench is one workload and its server.
type bench struct {
	dir, url     string
	tools, cases int
	server       *server
	close        func()
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func newBench(tools, cases int, latency time.Duration) *bench {
	dir, err := os.MkdirTemp("", "skilleval-bench-")
	must(err)
	must(writeWorkload(dir, tools, cases))
	s := &server{latency: latency}
	url, stop, err := s.start()
	must(err)
	return &bench{dir, url, tools, cases, s, func() { must(stop()); must(os.RemoveAll(dir)) }}
}

type measure struct {
	time   time.Duration
	memory int64 // KiB
}

func (m measure) String() string {
	return fmt.Sprintf("%s s, %d MiB", strconv.FormatFloat(m.time.Seconds(), 'g', 3, 64), m.memory>>10)
}

// time runs a command, and checks that it made the calls and printed what shows that all passed.
func (b *bench) time(calls int, proof string, args ...string) measure {
	cmd := exec.Command(self(), append([]string{"measure"}, args...)...)
	cmd.Dir = b.dir
	cmd.Env = append(os.Environ(), "OPENAI_API_KEY=unused", "OPENAI_BASE_URL="+b.url, "PROMPTFOO_DISABLE_TELEMETRY=1", "PROMPTFOO_DISABLE_UPDATE=1",
		"PROMPTFOO_CONFIG_DIR="+filepath.Join(b.dir, "promptfoo"), "NO_COLOR=1")
	before := b.server.answered.Load()
	out, err := cmd.CombinedOutput()
	if made := b.server.answered.Load() - before; err != nil || made != int64(calls) || !strings.Contains(string(out), proof) {
		log.Fatalf("%v: %v, after %d of %d calls:\n%s", args, err, made, calls, out[max(0, len(out)-3000):])
	}
	var m measure
	_, err = fmt.Sscanf(string(out[bytes.LastIndexByte(out, '\n')+1:]), "measured %d %d", &m.time, &m.memory)
	must(err)
	return m
}

func (b *bench) bare() measure {
	return b.time(b.cases, "", self(), "bare", b.url, strconv.Itoa(b.tools), strconv.Itoa(b.cases))
}

func (b *bench) skilleval(calls int, more ...string) measure {
	return b.time(calls, "100.0% pass", append([]string{*binary, "run", "--skills", "tools.json", "--cases", "cases.yaml", "--model", "gpt-4o-mini", "--concurrency", strconv.Itoa(concurrency)}, more...)...)
}

// medians runs the programs in turn, so that a busy moment touches them alike.
func medians(rounds int, programs ...func() measure) []measure {
	all := make([][]measure, len(programs))
	for range rounds {
		for i, program := range programs {
			all[i] = append(all[i], program())
		}
	}
	middle := make([]measure, len(programs))
	for i, list := range all {
		slices.SortFunc(list, func(a, b measure) int { return int(a.time - b.time) })
		middle[i] = list[rounds/2]
	}
	return middle
}

func sideBySide() {
	fmt.Println("| Work | skilleval | bare client | ratio | promptfoo | promptfoo, custom provider | Inspect | fastest peer ÷ skilleval |\n|---|---|---|---|---|---|---|---|")
	for _, row := range []struct {
		name          string
		cases, rounds int
		latency       time.Duration
	}{{"1 case", 1, 9, 0}, {"1,000 cases", 1000, 9, 0}, {"10,000 cases", 10000, 7, 0}, {"1,000 cases, 200 ms latency", 1000, 3, 200 * time.Millisecond}} {
		b := newBench(50, row.cases, row.latency)
		m := medians(row.rounds, func() measure { return b.skilleval(b.cases) }, b.bare)
		fmt.Printf("| %s | %s | %s | %.2f |", row.name, m[0], m[1], m[0].time.Seconds()/m[1].time.Seconds())
		if *peers == "" || row.cases > 1000 {
			fmt.Println(" | | | |")
		} else {
			theirs := b.peers()
			fastest := min(theirs[0].time, theirs[1].time, theirs[2].time)
			fmt.Printf(" %s | %s | %s | %.1f |\n", theirs[0], theirs[1], theirs[2], fastest.Seconds()/m[0].time.Seconds())
		}
		b.close()
	}
}

func (b *bench) peers() []measure {
	must(os.CopyFS(b.dir, os.DirFS(filepath.Join(*peers, "configs"))))
	promptfoo := func(config string) measure {
		return b.time(b.cases, "(100%)", filepath.Join(*peers, "node_modules/.bin/promptfoo"), "eval", "-c", config, "-j", strconv.Itoa(concurrency), "--no-cache", "--no-table", "--no-progress-bar")
	}
	return []measure{promptfoo("promptfoo.yaml"), promptfoo("promptfoo-custom.yaml"), b.time(b.cases, "accuracy 1.0", filepath.Join(*peers, "venv/bin/python"), "inspect_task.py")}
}

func scale() {
	fmt.Println("| Work | run | diff | resume, half done | run file, a trial |\n|---|---|---|---|---|")
	for _, size := range [][2]int{{50, 10_000}, {50, 100_000}, {500, 1000}, {5000, 1000}} {
		b, trialBytes := newBench(size[0], size[1], 0), 0
		m := medians(3, func() measure {
			must(os.RemoveAll(filepath.Join(b.dir, "a.jsonl")))
			return b.skilleval(b.cases, "--out", "a.jsonl")
		}, func() measure {
			return b.time(0, "UNCHANGED", *binary, "diff", "a.jsonl", "a.jsonl")
		}, func() measure {
			whole, err := os.ReadFile(filepath.Join(b.dir, "a.jsonl"))
			must(err)
			// The header, the library and the cases come before the trials.
			lines := bytes.SplitAfter(whole, []byte("\n"))
			trialBytes = len(bytes.Join(lines[2+b.cases:2+2*b.cases], nil)) / b.cases
			b.write("b.jsonl", string(bytes.Join(lines[:2+b.cases*3/2], nil)))
			return b.skilleval(b.cases/2, "--out", "b.jsonl", "--resume")
		})
		fmt.Printf("| %d skills, %d cases | %s | %s | %s | %d B |\n", b.tools, b.cases, m[0], m[1], m[2], trialBytes)
		b.close()
	}
}
