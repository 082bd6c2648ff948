package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"gopkg.in/yaml.v3"

	"skilleval/internal/scripted"
)

type recipeStep struct {
	ID, Name, Run string
	With          map[string]string
}

// recipeRepo is a user's repository in which the recipes' own scripts and arguments are run.
// Its last commit made refund take the cases of track.
type recipeRepo struct {
	*WithT
	dir string
}

func newRecipeRepo(t *testing.T) recipeRepo {
	for _, program := range []string{"bash", "git"} {
		if _, err := exec.LookPath(program); err != nil || runtime.GOOS == "windows" {
			t.Skip("the recipes need bash and git, and not Windows")
		}
	}
	server := scripted.Start(func(r scripted.Request) scripted.Reply {
		if skill := strings.Fields(r.User())[0]; skill != "track" || !strings.Contains(r.Body, "Any parcel") {
			return scripted.Use(skill, "{}")
		}
		return scripted.Use("refund", "{}")
	})
	t.Cleanup(server.Close)
	r := recipeRepo{NewWithT(t), t.TempDir()}
	r.Expect(r.shell(`mkdir skills
		printf 'skills: skills\ncases: [cases.yaml]\nmodel: m\nmode: tools\nbase_url: %s/v1\n' "$SERVER" >skilleval.yaml
		describe() { mkdir -p skills/$1; printf -- '---\nname: %s\ndescription: %s\n---\n' $1 "$2" >skills/$1/SKILL.md; }
		commit() { git add skills; git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm edit; }
		for skill in track refund cancel search; do
			describe $skill "Does $skill."
			for i in 1 2 3 4 5; do echo "- {request: $skill $i, skill: $skill}" >>cases.yaml; done
		done
		git init -q
		commit
		skilleval gate --baseline evals/baseline.jsonl --accept
		describe refund "Does refund. Any parcel."
		commit`, "SERVER="+server.URL)).To(HavePrefix("exit 0"))
	return r
}

// shell runs a script as GitHub does, and returns its exit code and then its output.
func (r recipeRepo) shell(script string, env ...string) string {
	cmd := exec.Command("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = r.dir, append(env, "PATH="+os.Getenv("PATH"), "GITHUB_STEP_SUMMARY=summary.md", "GITHUB_OUTPUT=output.txt")
	out, _ := cmd.CombinedOutput()
	return fmt.Sprintf("exit %d\n%s", cmd.ProcessState.ExitCode(), out)
}

func (r recipeRepo) decoder(path string) *yaml.Decoder {
	content, err := os.ReadFile(filepath.Join("../..", path))
	r.Expect(err).NotTo(HaveOccurred())
	return yaml.NewDecoder(bytes.NewReader(content))
}

func (r recipeRepo) steps(recipe, job string) []recipeStep {
	var workflow struct {
		Jobs map[string]struct{ Steps []recipeStep }
	}
	r.Expect(r.decoder("docs/recipes/" + recipe).Decode(&workflow)).To(Succeed())
	return workflow.Jobs[job].Steps
}

// action runs action.yml's script with the inputs of the step that uses it. values stand for the
// expressions in them, in order.
func (r recipeRepo) action(steps []recipeStep, values ...string) string {
	var action struct{ Runs struct{ Steps []recipeStep } }
	r.Expect(r.decoder("action.yml").Decode(&action)).To(Succeed())
	r.Expect(action.Runs.Steps).To(HaveEach(HaveField("Run", Not(ContainSubstring("${{")))), "inputs reach the shell only through env")
	for _, step := range steps {
		if step.With["command"] != "" {
			args := regexp.MustCompile(`\$\{\{.*?\}\}`).ReplaceAllStringFunc(step.With["args"], func(string) (value string) {
				value, values = values[0], values[1:]
				return value
			})
			script := action.Runs.Steps[len(action.Runs.Steps)-1].Run
			return r.shell(script, "INPUT_COMMAND="+step.With["command"], "INPUT_ARGS="+args, "INPUT_REPORTS=skilleval-reports", "INPUT_SUMMARY=true")
		}
	}
	return "no step uses the action"
}

var recipeRegressed = And(HavePrefix("exit 1\n"), MatchRegexp(`REGRESSED .*track: routing 100% → 0%`))

func TestRecipesForGitHub(t *testing.T) {
	r := newRecipeRepo(t)
	nightly := r.steps("nightly.yml", "gate")
	r.Expect(r.action(nightly, "7", "1")).To(recipeRegressed)
	r.Expect(r.shell(nightly[3].Run + "cat summary.md output.txt; ls skilleval-reports")).To(And(
		HavePrefix("exit 0\n### ❌ **REGRESSED**"), ContainSubstring("+ Any parcel."), ContainSubstring("2 runs, from"),
		ContainSubstring("exit-code=1\n"), HaveSuffix("report.html\nreport.json\nreport.md\nreport.xml\ntrend.html\n")))

	r.Expect(r.action(r.steps("pull-request.yml", "compare"))).To(recipeRegressed)

	r.Expect(r.action(r.steps("models.yml", "compare"), "m", "a b; touch ran $(touch ran) *")).To(HavePrefix("exit 0\nUNCHANGED  a b; touch ran $(touch ran) *:"))
	r.Expect(filepath.Join(r.dir, "ran")).NotTo(BeAnExistingFile())

	for _, shard := range []string{"1", "2", "3", "4"} {
		r.Expect(r.action(r.steps("shards.yml", "shard"), shard, "4", shard)).To(HavePrefix("exit 0\n"))
	}
	r.Expect(r.shell("mkdir shards; mv shard-[123].jsonl shards")).To(Equal("exit 0\n"))
	r.Expect(r.action(r.steps("shards.yml", "verdict"))).To(And(HavePrefix("exit 2\n"), ContainSubstring("shard 4 of 4 is missing")))
	r.Expect(r.shell("mv shard-4.jsonl shards")).To(Equal("exit 0\n"))
	r.Expect(r.action(r.steps("shards.yml", "verdict"))).To(recipeRegressed)
}

func TestRecipeForKubernetes(t *testing.T) {
	r := newRecipeRepo(t)
	var jobs [2]struct {
		Spec struct {
			Completions int
			Template    struct {
				Spec struct{ Containers []struct{ Command []string } }
			}
		}
	}
	decoder := r.decoder("docs/recipes/kubernetes-job.yaml")
	r.Expect([]error{decoder.Decode(&jobs[0]), decoder.Decode(&jobs[1])}).To(HaveEach(Succeed()))
	pod := func(job, index int) string {
		return r.shell(jobs[job].Spec.Template.Spec.Containers[0].Command[2], "RUNS=runs", fmt.Sprint("JOB_COMPLETION_INDEX=", index))
	}
	for index := range jobs[0].Spec.Completions {
		r.Expect(pod(0, index)).To(HavePrefix("exit 0\n"))
	}
	// A pod dies part of the way through its shard, and another takes its place.
	r.Expect(r.shell(`sed '$d' runs/shards/4.jsonl | sed '$d' >cut; mv cut runs/shards/4.jsonl`)).To(Equal("exit 0\n"))
	r.Expect(pod(1, 0)).To(And(HavePrefix("exit 2\n"), ContainSubstring("cut off")))
	r.Expect(pod(0, 3)).To(HavePrefix("exit 0\n"))
	r.Expect(pod(1, 0)).To(recipeRegressed)
	r.Expect(filepath.Join(r.dir, "runs/shards")).NotTo(BeAnExistingFile())
}
