package agents

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"skilleval/datasets/chat"
	"skilleval/datasets/skills"
	"skilleval/datasets/source"
	"skilleval/replay"
	"skilleval/replay/models"
)

func newTrial(t testing.TB, task replay.Task) *trial {
	if task.Library == nil {
		task.Library = skills.NewLibrary(&skills.Skill{Name: "refund"}, &skills.Skill{Name: "verify"}, &skills.Skill{Name: "manual", Manual: true})
	}
	home := t.TempDir()
	return &trial{task: &task, home: home, work: filepath.Join(home, "work")}
}

func asClaude(t *trial) driver  { return &claude{trial: t, open: map[string]*message{}} }
func asCodex(t *trial) driver   { return &codex{trial: t} }
func asCommand(t *trial) driver { return &command{t} }

const (
	start = `{"type":"stream_event","event":{"type":"message_start","message":{"id":"m","usage":{"input_tokens":90,"cache_read_input_tokens":10,"output_tokens":1}}}}` + "\n"
	stop  = `{"type":"stream_event","event":{"type":"message_delta","usage":{"output_tokens":20}}}` + "\n" + `{"type":"stream_event","event":{"type":"message_stop"}}` + "\n"
	done  = `{"type":"event_msg","payload":{"type":"task_complete","last_agent_message":"Done."}}` + "\n"
)

func use(tool, skill string) string {
	return `{"type":"assistant","message":{"id":"m","usage":{"input_tokens":90,"output_tokens":1},"content":[{"type":"tool_use","id":"u","name":"` + tool + `","input":{"skill":"` + skill + `"}}]}}` + "\n"
}

func toolResult(fields string) string {
	return `{"type":"user","message":{"content":[{"tool_use_id":"u",` + fields + `}]}}` + "\n"
}

func shell(command string) string {
	return `{"type":"response_item","payload":{"type":"function_call","arguments":` + string(source.Encode(`{"cmd":"`+command+`"}`)) + "}}\n"
}

func count(total string) string {
	return `{"type":"event_msg","payload":{"type":"token_count","info":{"total_token_usage":{"total_tokens":` + total + `},"last_token_usage":{"input_tokens":100,"output_tokens":20}}}}` + "\n"
}

var transcripts = map[string]struct {
	as     func(*trial) driver
	task   replay.Task
	events string
	calls  string // "?" marks an unknown skill
	tokens int    // -1 for unknown
	ending replay.Ending
}{
	"claude, after another tool": {asClaude, replay.Task{}, start + use("Bash", "") + stop + start + use("Skill", "refund") + stop + start + use("Skill", "verify") + stop, "refund", 240, replay.Chose},
	"claude, two in one reply":   {asClaude, replay.Task{}, start + use("Skill", "verify") + toolResult(`"content":""`) + use("Skill", "refund") + stop, "verify refund", 120, replay.Chose},
	"claude, its own skill":      {asClaude, replay.Task{}, start + use("Skill", "init") + stop + toolResult(`"content":""`) + start + use("Skill", "refund") + stop, "refund", 240, replay.Chose},
	"claude, invented":           {asClaude, replay.Task{}, start + use("Skill", "x") + stop + toolResult(`"is_error":true,"content":"Unknown skill: x"`), "x?", 120, replay.Chose},
	"claude, hidden":             {asClaude, replay.Task{}, start + use("Skill", "manual") + stop, "manual?", 120, replay.Chose},
	"claude, by name":            {asClaude, replay.Task{Request: "/manual now"}, start + stop, "manual", 120, replay.Chose},
	"claude, unfinished usage":   {asClaude, replay.Task{}, use("Skill", "refund") + toolResult(`"content":""`), "refund", -1, replay.Chose},
	"claude, the final total":    {asClaude, replay.Task{Finish: true}, start + use("Skill", "refund") + stop + start + stop + `{"type":"result","modelUsage":{"a":{"inputTokens":180,"cacheReadInputTokens":20,"outputTokens":40},"b":{"inputTokens":7}}}`, "refund", 247, replay.Answered},
	"claude, turn limit":         {asClaude, replay.Task{MaxTurns: 1}, start + use("Bash", "") + stop + start + use("Skill", "refund") + stop, "", 120, replay.TurnLimit},
	"codex, a repeated count":    {asCodex, replay.Task{}, shell("ls") + count("120") + count("120") + shell("cat refund/SKILL.md") + count("240"), "refund", 240, replay.Chose},
	"codex, read in pieces":      {asCodex, replay.Task{Finish: true}, shell("head refund/SKILL.md") + count("120") + shell("tail refund/SKILL.md") + count("240") + done, "refund", 240, replay.Answered},
	"codex, its own skill":       {asCodex, replay.Task{}, shell("cat skills/.system/refund/SKILL.md") + count("120") + done, "", 120, replay.Answered},
	"codex, no usage":            {asCodex, replay.Task{}, shell("cat refund/SKILL.md") + done, "refund", -1, replay.Chose},
	"command, a prelude":         {asCommand, replay.Task{Preludes: []string{"verify"}}, `{"calls":[{"skill":"verify"}],"usage":{"input":5}}` + "\n\n" + `{"calls":[{"skill":"x"}],"usage":{"output":2}}` + "\nnever read", "verify x?", 7, replay.Chose},
	"command, no skill":          {asCommand, replay.Task{}, `{"answer":""}`, "", -1, replay.Answered},
}

func TestTranscripts(t *testing.T) {
	for name, c := range transcripts {
		t.Run(name, func(t *testing.T) {
			g, trial := NewWithT(t), newTrial(t, c.task)
			d := c.as(trial)
			g.Expect(d.prepare(t.Context())).Error().NotTo(HaveOccurred())
			g.Expect(trial.follow(strings.NewReader(c.events), d)).To(Succeed())
			var calls []string
			for _, call := range trial.trace.Calls() {
				g.Expect(call.NoArgs).To(BeTrue())
				calls = append(calls, call.Skill+map[bool]string{true: "?"}[call.Unknown])
			}
			var usage chat.Usage
			for _, turn := range trial.trace.Turns {
				if turn.Reply.Usage == nil {
					usage = chat.Usage{Input: -1}
					break
				}
				usage.Add(*turn.Reply.Usage)
			}
			g.Expect(strings.Join(calls, " ")).To(Equal(c.calls))
			g.Expect(usage.Total()).To(Equal(c.tokens))
			g.Expect(trial.trace.Ending).To(Equal(c.ending))
		})
	}
}

func TestARefusedKeyStopsTheRun(t *testing.T) {
	g := NewWithT(t)
	g.Expect(models.FaultOf(asClaude(newTrial(t, replay.Task{})).read([]byte(`{"type":"result","is_error":true,"api_error_status":401}`)))).To(Equal(models.Fatal))
	g.Expect(models.FaultOf(asClaude(newTrial(t, replay.Task{})).read([]byte(`{"type":"result","is_error":true,"api_error_status":500}`)))).To(Equal(models.Transient))
}

func FuzzEvents(f *testing.F) {
	for _, c := range transcripts {
		f.Add(c.events)
	}
	f.Fuzz(func(t *testing.T, events string) {
		for _, as := range []func(*trial) driver{asClaude, asCodex, asCommand} {
			trial := &trial{task: &replay.Task{}}
			_ = trial.follow(strings.NewReader(events), as(trial)) // bad events may be refused
			for _, call := range trial.trace.Calls() {
				NewWithT(t).Expect(call.Unknown).To(BeTrue(), "there is no library")
			}
		}
	})
}

func TestSkillReads(t *testing.T) {
	for command, want := range map[string]string{
		`sed -n '1,200p' /tmp/trial/.agents/skills/refund/SKILL.md`: "refund",
		`ls -la && cat "skills/退款"/SKILL.md skills/b/SKILL.md`:      "退款 b",
		`cd .agents/skills/refund && cat ./SKILL.md`:                "refund",
		`cat skills/{a,b}/SKILL.md`:                                 "a b",
		`Get-Content C:\w\skills\notes\SKILL.md`:                    "notes",
		`await tools.exec_command({cmd:"pwd\ncat r1/a/SKILL.md"`:    "a",
		`ls skills/refund/SKILL.md; rg name skills/a/SKILL.md`:      "",
		`head -5 skills/*/SKILL.md skills/$d/SKILL.md SKILL.md`:     "",
		`find . -name SKILL.md`:                                     "",
	} {
		var got []string
		for _, r := range skillReads("", command) {
			got = append(got, r.folder)
		}
		NewWithT(t).Expect(strings.Join(got, " ")).To(Equal(want), command)
	}
}

func TestEverySkillIsWrittenInsideTheTrial(t *testing.T) {
	g := NewWithT(t)
	var list []*skills.Skill
	for _, name := range []string{"../up", "..", "/abs", `a\b`, "a/b", "A", "a", "退款", strings.Repeat("长", 100)} {
		list = append(list, &skills.Skill{
			Name: name, Description: "Use: when\n---\n#1 😀", WhenToUse: "true", Body: "Body", Manual: name == "a", CodexManual: name == "A",
			Pos: source.Pos{File: "../SKILL.md"},
		})
	}
	trial := newTrial(t, replay.Task{Library: skills.NewLibrary(append(list, &skills.Skill{Name: "off", Disabled: true})...)})
	g.Expect(trial.writeSkills(t.Context(), trial.work, true)).To(Succeed())
	g.Expect(os.ReadDir(trial.home)).To(HaveLen(1))
	g.Expect(fs.Glob(os.DirFS(trial.work), "*/SKILL.md")).To(HaveLen(len(list)))
	written, err := skills.Load(trial.work)
	g.Expect(err).NotTo(HaveOccurred())
	for _, s := range list {
		g.Expect(skills.NewLibrary(written.Get(s.Name)).Digest()).To(Equal(skills.NewLibrary(s).Digest()), s.Name)
	}
}

func TestAHostSeesNoOtherSecret(t *testing.T) {
	g, trial := NewWithT(t), newTrial(t, replay.Task{})
	t.Setenv("OPENAI_API_KEY", "for-codex")
	t.Setenv("ANTHROPIC_API_KEY", "for-claude")
	l, err := asClaude(trial).prepare(t.Context())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(l.env).To(ContainElements("ANTHROPIC_API_KEY=for-claude", "HOME="+trial.home))
	g.Expect(l.env).NotTo(ContainElement(ContainSubstring("for-codex")))
}
