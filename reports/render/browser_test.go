package render_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/gomega"

	"skilleval/reports"
	"skilleval/reports/render"
)

// browser is a tab of Chromium that notes each request and console message.
type browser struct {
	*WithT
	tb  testing.TB
	ctx context.Context

	mu                 sync.Mutex
	requests, messages []string
}

func startBrowser(tb testing.TB) *browser {
	path, err := exec.LookPath("chromium")
	if err != nil {
		tb.Skip("install chromium, on PATH, to test the HTML report in a browser")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // Chromium refuses root otherwise
	}
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	tb.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	tb.Cleanup(stop)
	b := &browser{WithT: NewWithT(tb), tb: tb, ctx: ctx}
	b.Expect(chromedp.Do(ctx, chromedp.EmulateViewport(1200, 900))).To(Succeed()) // the browser lives as long as this context
	requests, messages := chromedp.Events(ctx, network.RequestWillBeSent), chromedp.Console(ctx)
	go func() {
		for event, err := range requests {
			if err == nil && event.Request.URL != "data:," {
				b.note(&b.requests, event.Request.URL)
			}
		}
	}()
	go func() {
		for message, err := range messages {
			if err == nil {
				b.note(&b.messages, message.Text)
			}
		}
	}()
	return b
}

func (b *browser) note(list *[]string, text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	*list = append(*list, text)
}

func (b *browser) noted(list *[]string) func() []string {
	return func() []string {
		b.mu.Lock()
		defer b.mu.Unlock()
		return *list
	}
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.tb.Helper()
	ctx, stop := context.WithTimeout(b.ctx, 20*time.Second)
	defer stop()
	b.Expect(chromedp.Do(ctx, steps...)).To(Succeed())
}

// save writes a report, and returns its URL.
func (b *browser) save(r render.Result) string {
	path := filepath.Join(b.tb.TempDir(), "report.html")
	b.Expect(os.WriteFile(path, []byte(rendered(b.tb, render.AsHTML, r)), 0o600)).To(Succeed())
	return "file://" + filepath.ToSlash(path)
}

func (b *browser) evaluate(script string) []string {
	b.tb.Helper()
	list, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]string](script))
	b.Expect(err).NotTo(HaveOccurred())
	return list
}

// shows waits until the texts of the elements that a selector finds are as wanted.
func (b *browser) shows(selector string, wanted OmegaMatcher) {
	b.tb.Helper()
	b.Eventually(b.evaluate, "20s").WithArguments("[...document.querySelectorAll(`" + selector + "`)].map(e => e.textContent)").Should(wanted)
}

func TestTheHTMLReportInChromium(t *testing.T) {
	b := startBrowser(t)
	var opened []string
	open := func(r render.Result) {
		opened = append(opened, b.save(r))
		b.do(chromedp.Navigate(opened[len(opened)-1]))
	}
	results := shop{cases: 120, broken: 12}.results(t)

	open(results["diff"])
	b.shows("h1", ConsistOf(HavePrefix("REGRESSED track: routing 100% → 80%")))
	b.shows(".split del, .split ins", Equal([]string{"订单", "包裹", "Use for any parcel."}))
	b.shows("#list .id", HaveLen(50))
	b.do(chromedp.Click(chromedp.CSS("#more")))
	b.shows("#list .id", HaveLen(100))
	b.do(chromedp.Click(chromedp.CSS(`#statuses [value="broken"]`)))
	b.shows("#count", ConsistOf("13 of 120"))

	// By keyboard alone: search, step to the first row, and open it.
	// chromedp types "/" even though the page takes the key, so it is rubbed out.
	b.do(chromedp.KeyEvent("/"+kb.Backspace), chromedp.KeyEvent("REFUND case-1"))
	b.shows("#list .id", Equal([]string{"case-1", "case-10", "case-12", "case-14", "case-16", "case-18"}))
	b.do(chromedp.KeyEvent(kb.Tab+kb.Tab+kb.Tab+kb.Tab+kb.ArrowDown+kb.ArrowUp), chromedp.KeyEvent(kb.Enter))
	b.shows("#list [open] .side h3", HaveExactElements("expected", "baseline✓✓✓", "candidate✗✗✗"))
	b.shows("#list [open] mark", Equal([]string{"amount: 108", "amount: 180"}))

	b.do(chromedp.Click(chromedp.CSS(".grid button")))
	b.shows("#count", ConsistOf("12 of 120"))
	b.do(chromedp.Click(chromedp.CSS(`[data-case="case-2"]`)))
	b.shows("#list [open] mark", Equal([]string{"track", "refund"}))

	const background = `[getComputedStyle(document.body).backgroundColor]`
	first := b.evaluate(background)
	b.do(chromedp.Click(chromedp.CSS("#theme")))
	b.Expect(b.evaluate(background)).NotTo(Equal(first))

	open(results["run"])
	b.do(chromedp.SendKeys(chromedp.CSS("#search"), "订单 refund"), chromedp.Click(chromedp.CSS(`[data-skill="refund"]`)), chromedp.Click(chromedp.CSS("#list summary")))
	b.shows("#list [open] mark", Equal([]string{"amount: 180"}))

	for kind, r := range (shop{cases: 20, broken: 5, text: markup}).results(t) {
		open(r)
		if kind != "blame" && kind != "trend" {
			b.do(chromedp.Click(chromedp.CSS("#list summary")))
			b.shows("#list [open] .request", ConsistOf(markup+"订单 request 0"))
		}
		b.shows("img", BeEmpty())
		b.shows("main", ConsistOf(ContainSubstring("<img src=x")))
	}

	// Events arrive in order, so once these last two have, none is outstanding.
	open(results["blame"])
	b.evaluate(`[String(console.log("the end"))]`)
	b.Eventually(b.noted(&b.messages), "20s").Should(Equal([]string{"the end"}))
	b.Eventually(b.noted(&b.requests), "20s").Should(Equal(opened))
}

// BenchmarkOpenHTML times a diff of 10,000 cases, from navigation until its list has been painted.
func BenchmarkOpenHTML(bench *testing.B) {
	b := startBrowser(bench)
	s := shop{cases: 10_000}
	base := s.run(bench)
	s.broken = 500
	url := b.save(render.Result{Diff: reports.Compare(base, s.run(bench), reports.Options{})})
	for bench.Loop() {
		b.do(chromedp.Navigate(url), chromedp.WaitVisible(chromedp.CSS("#list summary")))
		_, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`new Promise(done => requestAnimationFrame(() => setTimeout(done, 0, true)))`, chromedp.EvalAwaitPromise))
		b.Expect(err).NotTo(HaveOccurred())
	}
}
