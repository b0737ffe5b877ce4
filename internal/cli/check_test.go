package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestCheck runs testdata/check/*.txtar. Each starts in the folder repo, a git repository whose branch
// main got testdata/check/project on 2027-01-01. Besides those of TestScripts, it has these commands:
//
//	pr DATE                  drops what is not merged, and starts a branch from main on that day
//	edit FILE OLD NEW        replaces text that is there exactly once; \n is a line break
//	commit [DATE]            commits everything, by default on the pull request's day
//	judged RULES [ARGS]      commits, and runs check on that day; RULES are those of its errors, in
//	                         alphabetical order with commas, or "passes"
//	says PATTERN             matches stdout with each run of white space as one space
//	merge [DATE]             commits, and merges the branch into main
//	retire-zip DATE          edits the contract of shop.orders so that address.zip is retired
//	reviews REVIEW...        writes $WORK/reviews.json; each is LOGIN:STATE:COMMIT:COMMENT
func TestCheck(t *testing.T) {
	runScripts(t, checkParams(t, "testdata/check"))
}

func checkParams(t *testing.T, dir string) testscript.Params {
	project, err := filepath.Abs("testdata/check/project")
	if err != nil {
		t.Fatal(err)
	}
	return testscript.Params{
		Dir: dir, UpdateScripts: *update, RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, gitEnvironment...)
			env.Cd = filepath.Join(env.WorkDir, "repo")
			return os.CopyFS(env.Cd, os.DirFS(project))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": command(1, exits), "fails": command(1, fails),
			"iceberg": command(2, func(ts *testscript.TestScript, args []string) { iceberg(t, ts, args) }),
			"pr":      command(1, pullRequest), "edit": command(3, edit), "commit": command(0, commitAll), "judged": command(1, judged),
			"says": command(1, says), "merge": command(0, merge), "retire-zip": command(1, retireZip), "reviews": command(0, writeReviews),
		},
	}
}

// gitEnvironment keeps the user's settings and identity out of a test's repository.
var gitEnvironment = []string{
	"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull,
	"GIT_AUTHOR_NAME=author", "GIT_AUTHOR_EMAIL=author@example.invalid", "GIT_COMMITTER_NAME=author", "GIT_COMMITTER_EMAIL=author@example.invalid",
}

func git(ts *testscript.TestScript, args ...string) { ts.Check(ts.Exec("git", args...)) }

func setDay(ts *testscript.TestScript, args []string) {
	day := append(args, ts.Getenv("TODAY"))[0]
	ts.Setenv("GIT_AUTHOR_DATE", day+"T12:00:00Z")
	ts.Setenv("GIT_COMMITTER_DATE", day+"T12:00:00Z")
}

func pullRequest(ts *testscript.TestScript, args []string) {
	if ts.Getenv("TODAY") == "" {
		git(ts, "init", "-q", "-b", "main")
		commitAll(ts, []string{"2027-01-01"})
	}
	ts.Setenv("TODAY", args[0])
	git(ts, "checkout", "-q", "-f", "-B", "change", "main")
	git(ts, "clean", "-q", "-fdx")
}

func commitAll(ts *testscript.TestScript, args []string) {
	setDay(ts, args)
	git(ts, "add", "-A")
	git(ts, "commit", "-q", "--allow-empty", "-m", "Change")
}

func merge(ts *testscript.TestScript, args []string) {
	commitAll(ts, nil)
	setDay(ts, args)
	git(ts, "checkout", "-q", "main")
	git(ts, "merge", "-q", "--no-ff", "-m", "Merge", "change")
}

func edit(ts *testscript.TestScript, args []string) {
	text, old := ts.ReadFile(args[0]), strings.ReplaceAll(args[1], `\n`, "\n")
	if n := strings.Count(text, old); n != 1 {
		ts.Fatalf("%s has %q %d times:\n%s", args[0], old, n, text)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(text, old, strings.ReplaceAll(args[2], `\n`, "\n"), 1)), 0o666))
}

func retireZip(ts *testscript.TestScript, args []string) {
	for _, change := range [][2]string{
		{", zip: string", ""}, {"version: 1.0.0", "version: 2.0.0"}, {"- 1.0.0: first", `- 1.0.0: first\n    - 2.0.0: drop address.zip`},
		{"intents: []", `intents:\n    - {retire: address.zip, since: ` + args[0] + ", stage: expand}"},
	} {
		edit(ts, []string{"schemas/orders.yaml", change[0], change[1]})
	}
}

func says(ts *testscript.TestScript, args []string) {
	if !regexp.MustCompile(args[0]).MatchString(strings.Join(strings.Fields(ts.ReadFile("stdout")), " ")) {
		ts.Fatalf("stdout does not match %q", args[0])
	}
}

type checkFinding struct{ Rule, Severity string }

func judged(ts *testscript.TestScript, args []string) {
	commitAll(ts, nil)
	code, file := "3", filepath.Join(ts.Getenv("WORK"), "verdict.json")
	if args[0] == "passes" {
		code = "0"
	}
	exits(ts, append([]string{code, "check", "--against", "main", "--now", ts.Getenv("TODAY"), "--out", "json=" + file}, args[1:]...))
	var verdict struct {
		Passed   bool
		Findings []checkFinding
		Tables   []struct{ Findings []checkFinding }
	}
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(file)), &verdict))
	for _, table := range verdict.Tables {
		verdict.Findings = append(verdict.Findings, table.Findings...)
	}
	var rules []string
	for _, f := range verdict.Findings {
		if f.Severity == "error" {
			rules = append(rules, f.Rule)
		}
	}
	if slices.Sort(rules); verdict.Passed {
		rules = append(rules, "passes")
	}
	if got := strings.Join(slices.Compact(rules), ","); got != args[0] {
		ts.Fatalf("got %s, want %s", got, args[0])
	}
}

// writeReviews gives each review the next minute. Their commits are refs, so judged must not commit after it.
func writeReviews(ts *testscript.TestScript, args []string) {
	list := []any{}
	for i, arg := range args {
		parts := strings.Split(arg, ":")
		git(ts, "rev-parse", parts[2])
		list = append(list, map[string]any{"id": i + 1, "user": map[string]string{"login": parts[0]}, "state": parts[1],
			"commit_id": strings.TrimSpace(ts.ReadFile("stdout")), "body": parts[3], "submitted_at": fmt.Sprintf("2027-06-01T10:%02d:00Z", i)})
	}
	text, err := json.Marshal(list)
	ts.Check(err)
	ts.Check(os.WriteFile(filepath.Join(ts.Getenv("WORK"), "reviews.json"), text, 0o666))
}
