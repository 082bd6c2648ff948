package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"
	"gopkg.in/yaml.v3"

	"skilleval/internal/publicdata"
	"skilleval/internal/scripted"
)

// TestMain also puts the command on PATH, for tests that need the real process.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"skilleval": main})
}

// TestScripts runs testdata/script/*.txtar. $EXAMPLE is the example library, and $DATA the
// public data, for scripts that start with `[!data] skip`.
func TestScripts(t *testing.T) {
	example, err := filepath.Abs("../../fixtures/example")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("EXAMPLE", example)
			env.Setenv("DATA", os.Getenv(publicdata.Variable))
			env.Values[servers{}] = map[string]*scripted.Server{}
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "data" {
				return false, errors.New("unknown condition " + name)
			}
			return os.Getenv(publicdata.Variable) != "", nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"serve": serve, "requests": requests, "status": status, "field": field},
	})
}

type servers struct{}

// serve RULES.yaml [VAR] starts a scripted model and sets $URL, or $VAR, to its base URL.
func serve(ts *testscript.TestScript, _ bool, args []string) {
	var rules []scripted.Rule
	ts.Check(yaml.Unmarshal([]byte(ts.ReadFile(args[0])), &rules))
	server, name := scripted.Start(scripted.Follow(rules)), append(args, "URL")[1]
	ts.Defer(server.Close)
	ts.Setenv(name, server.URL+"/v1")
	ts.Value(servers{}).(map[string]*scripted.Server)[name] = server
}

// requests N [VAR] checks how many requests that server has had, and prints their bodies.
func requests(ts *testscript.TestScript, _ bool, args []string) {
	got := ts.Value(servers{}).(map[string]*scripted.Server)[append(args, "URL")[1]].Requests()
	for _, r := range got {
		_, err := ts.Stdout().Write([]byte(r.Body + "\n"))
		ts.Check(err)
	}
	if strconv.Itoa(len(got)) != args[0] {
		ts.Fatalf("the server has had %d requests, not %s", len(got), args[0])
	}
}

// status N COMMAND… runs a command and checks its exit code.
func status(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, not %s", code, args[0])
	}
}

// field PATH JSON checks a field of the last command's JSON output; "missing" means that it has none.
func field(ts *testscript.TestScript, _ bool, args []string) {
	output := ts.ReadFile("stdout")
	if !gjson.Valid(output) {
		ts.Fatalf("the output is not JSON")
	}
	got := gjson.Get(output, args[0]+"|@ugly").Raw
	if want := strings.Join(args[1:], " "); got != want && (want != "missing" || got != "") {
		ts.Fatalf("%s is %s, not %s", args[0], got, want)
	}
}
