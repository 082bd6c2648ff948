package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"skilleval/datasets/source"
	"skilleval/harness"
	"skilleval/reports/render"
)

// options gathers a command's flags, which win over skilleval.yaml.
type options struct {
	cmd    *cobra.Command
	flags  harness.Config
	file   string
	all    bool
	dryRun bool
}

func newOptions(cmd *cobra.Command) *options {
	o := &options{cmd: cmd}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVar(&o.file, "config", "", "config `FILE` (default skilleval.yaml, if there is one)")
	return o
}

// config returns the file's settings, overridden by the flags that were given.
func (o *options) config() (harness.Config, error) {
	var c harness.Config
	path := o.file
	if _, err := os.Stat(harness.ConfigFile); path == "" && !errors.Is(err, fs.ErrNotExist) {
		path = harness.ConfigFile
	}
	if path != "" {
		var err error
		if c, err = harness.LoadConfig(path); err != nil {
			return c, err
		}
	}
	var given []string
	o.cmd.Flags().Visit(func(f *pflag.Flag) { given = append(given, f.Name) })
	c.Override(o.flags, given)
	c.Accept, c.RunsDir, c.Progress = o.flags.Accept, harness.RunsDir, progress(o.cmd.ErrOrStderr())
	c.Warn = warner(o.cmd)
	return c, errors.Join(c.Check(), checkOutputs(c))
}

// runs gives the command its work, which gets the settled config, and returns the command.
func (o *options) runs(work func(c harness.Config, args []string) error) *cobra.Command {
	o.cmd.RunE = func(_ *cobra.Command, args []string) error {
		c, err := o.config()
		if err != nil {
			return err
		}
		return work(c, args)
	}
	return o.cmd
}

func warner(cmd *cobra.Command) func(string) {
	return func(note string) { fmt.Fprintln(cmd.ErrOrStderr(), "warning: "+render.Clean(note)) }
}

// parsed is a flag whose text goes through a function.
type parsed struct {
	set  func(string) error
	text string
}

func (p *parsed) Set(text string) error { p.text = text; return p.set(text) }
func (p *parsed) String() string        { return p.text }
func (p *parsed) Type() string          { return "value" }

func (o *options) parsed(name, usage string, set func(string) error) {
	o.cmd.Flags().Var(&parsed{set: set}, name, usage)
}

func (o *options) number(name, usage string, set func(float64)) {
	o.parsed(name, usage, func(text string) error {
		value, err := harness.ParseNumber(text)
		set(value)
		return err
	})
}

// count is a flag for which 0 would silently mean the default.
func (o *options) count(target *int, name, usage string) {
	o.parsed(name, usage, func(text string) (err error) {
		if *target, err = strconv.Atoi(text); err != nil || *target < 1 {
			return errors.New("give a whole number, 1 or more")
		}
		return nil
	})
}

// once is a flag that a second value would silently replace.
func (o *options) once(target *string, name, usage string) {
	o.parsed(name, usage, func(text string) error {
		if *target != "" && *target != text {
			return errors.New("it is given twice; to set two side by side, use skilleval compare")
		}
		*target = text
		return nil
	})
}

func (o *options) choice(target *string, name, usage string, choices ...string) {
	o.cmd.Flags().StringVar(target, name, "", usage+": `"+strings.Join(choices, "|")+"`")
	_ = o.cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

func (o *options) skillsFlag() {
	o.once(&o.flags.Skills, "skills", "the library: a file or folder `PATH`, git:REF[:PATH] or mcp:SERVER")
}

func (o *options) modelFlag() {
	o.once(&o.flags.Model, "model", "the model's `NAME`; bm25 is built in and needs no key")
}

func (o *options) caseFlags() {
	f, c := o.cmd.Flags(), &o.flags
	f.StringArrayVar(&c.Cases, "cases", nil, "case file or folder `PATH` (repeatable; default: eval files beside the skills)")
	f.StringSliceVar(&c.Tag, "tag", nil, "only cases with this `TAG` (repeatable)")
	f.StringArrayVar(&c.ID, "id", nil, "only the case with this `ID` (repeatable)")
}

// callFlags say where the model is and how hard it may be driven.
func (o *options) callFlags() {
	f, c := o.cmd.Flags(), &o.flags
	f.StringVar(&c.BaseURL, "base-url", "", "the server's `URL`, such as http://localhost:8080/v1")
	o.parsed("agent", "drive a real program: `claude|codex|COMMAND`", func(text string) error {
		c.Agent = []string{text}
		return nil
	})
	o.count(&c.Concurrency, "concurrency", fmt.Sprintf("`N` trials at once (default %d)", harness.DefaultConcurrency))
	o.parsed("timeout", "the `TIME` that one call may take (default 2m)", func(text string) (err error) {
		c.Timeout, err = harness.ParseDuration(text)
		return err
	})
	o.parsed("retries", fmt.Sprintf("`N` retries of a failed call (default %d)", harness.DefaultRetries), func(text string) error {
		n, err := strconv.Atoi(text)
		c.Retries = &n
		return err
	})
	o.parsed("budget", "stop before spending more than `USD`", func(text string) (err error) {
		if c.Budget, err = harness.ParseNumber(text); err == nil && c.Budget <= 0 {
			return errors.New("give an amount above 0; --dry-run spends nothing")
		}
		return err
	})
	f.StringVar(&c.PriceFile, "price-file", "", "take prices from a `FILE` in LiteLLM's format")
	f.BoolVar(&o.dryRun, "dry-run", false, "estimate calls, tokens and cost, and stop")
	f.StringVar(&c.Out, "out", "", "write the run file to `RUN` (default: a new file in "+harness.RunsDir+")")
	f.StringVar(&c.Replay, "replay", "", "answer every request from `RUN`, and call no model")
	o.executionFlags()
}

// playFlags are those of every command that plays a suite.
func (o *options) playFlags() {
	f, c := o.cmd.Flags(), &o.flags
	o.caseFlags()
	o.choice(&c.API, "api", "the wire format (default: by model)", "chat", "responses", "anthropic")
	o.choice(&c.Mode, "mode", "how skills are shown (default: tools if any has a schema)", "tools", "catalog", "json")
	o.choice(&c.Host, "host", "show the catalogue as a host does", "claude-code", "codex")
	f.StringVar(&c.System, "system", "", "the system prompt's `FILE`")
	o.number("temperature", "sampling temperature `T` (default: the server's)", func(t float64) { c.Temperature = &t })
	o.count(&c.MaxTokens, "max-tokens", "at most `N` output tokens a call")
	o.count(&c.MaxTurns, "max-turns", "at most `N` model calls a trial (default 8)")
	o.count(&c.TopK, "top-k", "offer only the `K` best-ranked skills")
	o.choice(&c.Retriever, "retriever", "how --top-k ranks", "bm25", "embeddings", "hybrid")
	f.StringVar(&c.Embeddings, "embeddings", "", "the embedding `MODEL` for --top-k")
	f.StringVar(&c.Only, "only", "", "offer this `SKILL` alone")
	f.StringVar(&c.Judge, "judge", "", "the `MODEL` that grades $judge and rubrics")
	o.count(&c.Repeats, "repeats", "`K` trials a case (default 1)")
	o.callFlags()
	f.BoolVar(&c.Resume, "resume", false, "go on with the run at --out, or with the latest")
	f.StringVar(&c.Reuse, "reuse", "", "answer from `RUN` what it has, and call the model for the rest")
	o.minFlag()
}

func (o *options) minFlag() {
	o.parsed("min", "fail under this level, as `METRIC=VALUE` (repeatable)", func(text string) error {
		if o.flags.Min == nil {
			o.flags.Min = map[string]float64{}
		}
		for entry := range strings.SplitSeq(text, ",") {
			name, level, _ := strings.Cut(entry, "=")
			value, err := harness.ParseNumber(level)
			if err != nil {
				return errors.New("give METRIC=VALUE, such as routing=0.85")
			}
			o.flags.Min[strings.TrimSpace(name)] = value
		}
		return nil
	})
}

func (o *options) shardFlag() {
	o.cmd.Flags().StringVar(&o.flags.Shard, "shard", "", "play part `I/N` of the suite; merge joins the parts")
}

func (o *options) verdictFlags() {
	o.number("alpha", "the accepted chance `P` of a false alarm (default 0.05)", func(p float64) { o.flags.Alpha = p })
	o.number("tolerance", "the `SHARE` by which tokens per case may rise (default 10%)", func(t float64) { o.flags.Tolerance = &t })
}

func (o *options) confirmFlags() {
	o.verdictFlags()
	o.cmd.Flags().BoolVar(&o.flags.Quick, "quick", false, "try edited skills and their rivals first, and stop at a confirmed regression")
	o.cmd.Flags().BoolVar(&o.flags.Blame, "blame", false, "also find the edit that broke the cases")
}

func (o *options) outputFlags() {
	o.choice(&o.flags.Format, "format", "of standard output", render.Formats...)
	o.cmd.Flags().StringArrayVar(&o.flags.Report, "report", nil, "also write a report to `FILE`, in the format of its extension (repeatable)")
	o.cmd.Flags().BoolVar(&o.all, "all", false, "list every row in text output")
}

func flagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
		if hint := source.Suggest("--"+unknown.GetSpecifiedName(), names); hint != "" {
			return fmt.Errorf("%w%s", err, hint)
		}
	}
	return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
}

// arguments checks how many arguments a command got; most is -1 for no limit.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || most >= 0 && len(args) > most {
			return fmt.Errorf("usage: %s; see %s --help", cmd.UseLine(), cmd.CommandPath())
		}
		return nil
	}
}
