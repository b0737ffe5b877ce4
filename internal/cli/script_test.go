package cli_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"lakeplan/internal/cli"
	"lakeplan/internal/laketest"
)

var update = flag.Bool("update", false, "write the scripts' expected output again")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"lakeplan": func() {
		if slices.Equal(os.Args[1:], []string{residentArgument}) {
			serve()
			return
		}
		os.Exit(lakeplanMain())
	}})
}

func lakeplanMain() int {
	// No script depends on the day on which it runs.
	if len(os.Args) > 1 && slices.Contains([]string{"plan", "diff", "impact"}, os.Args[1]) && !slices.Contains(os.Args, "--now") {
		os.Args = append(os.Args, "--now", "2027-03-01")
	}
	return cli.Main()
}

// TestScripts runs testdata/*.txtar. Each starts with a copy of the demo lake, which Spark wrote, in
// the folder demo, and has these commands besides testscript's own:
//
//	lakeplan ARGS         must exit with 0, in a process of its own
//	exits CODE ARGS       runs lakeplan in the script's resident, and it must exit with CODE
//	fails PATTERN ARGS    must exit with 1, print nothing, and give one line of error that matches
//	outline [FILE]        prints the JSON plan in FILE or stdout, one fact to a line
//	statements FILE       prints what is neither comment nor blank in a SQL file
//	iceberg DIR SCHEMA... writes a table that has had these schemas, a day apart from 2027-01-01
//	files DIR             lists the files beneath DIR
//	truncate FILE BYTES   cuts BYTES off a file's end
func TestScripts(t *testing.T) {
	demo := os.DirFS(filepath.Join(laketest.Root(t), "testdata", "demo"))
	runScripts(t, testscript.Params{
		Dir:                "testdata",
		UpdateScripts:      *update,
		RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("ESCAPE", "\x1b[2J")
			env.Setenv("NEWLINE", "\n")
			// The search for a config ends at the top of a repository, and so stays in the script's folder.
			return errors.Join(os.Mkdir(filepath.Join(env.WorkDir, ".git"), 0o777), os.CopyFS(filepath.Join(env.WorkDir, "demo"), demo))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":      command(1, exits),
			"fails":      command(1, fails),
			"outline":    command(0, outline),
			"statements": command(1, statements),
			"iceberg":    command(2, func(ts *testscript.TestScript, args []string) { iceberg(t, ts, args) }),
			"files":      command(1, files),
			"truncate":   command(2, truncate),
		},
	})
}

func command(least int, run func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < least {
			ts.Fatalf("the command takes no ! and at least %d arguments", least)
		}
		run(ts, args)
	}
}

func exits(ts *testscript.TestScript, args []string) { exitsWith(ts, args[0], args[1:]) }

func exitsWith(ts *testscript.TestScript, want string, args []string) (stdout, stderr string) {
	code, stdout, stderr := runResident(ts, args)
	if strconv.Itoa(code) != want {
		ts.Fatalf("exit code %d, want %s", code, want)
	}
	return stdout, stderr
}

func fails(ts *testscript.TestScript, args []string) {
	stdout, message := exitsWith(ts, "1", args[1:])
	if stdout != "" {
		ts.Fatalf("there is output beside the error")
	}
	matched, err := regexp.MatchString(args[0], message)
	ts.Check(err)
	if !matched || !strings.HasPrefix(message, "lakeplan: ") || strings.Count(message, "\n") != 1 {
		ts.Fatalf("want one line that matches %q", args[0])
	}
}

// document has the keys that users are promised, and shares no type with the code that writes them.
type document struct {
	FormatVersion int `json:"format_version"`
	Tables        []struct {
		Table, Format, Engine string
		Changes               []struct {
			Kind, Class, Strategy string
			Path                  []string
		}
		Findings []struct {
			Rule, Severity, Message, Fix string
			Path                         []string
		}
		Phases []struct {
			Name string
			Gate struct {
				Open    bool
				Reasons []string
			}
			Steps []struct {
				Op        string
				Path, SQL []string
			}
		}
	}
}

func outline(ts *testscript.TestScript, args []string) {
	var d document
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(append(args, "stdout")[0])), &d))
	if d.FormatVersion != 1 {
		ts.Fatalf("format_version is %d", d.FormatVersion)
	}
	w := ts.Stdout()
	line := func(words ...string) { fmt.Fprintln(w, strings.Join(strings.Fields(strings.Join(words, " ")), " ")) }
	for _, t := range d.Tables {
		line("table", t.Table, t.Format, t.Engine)
		for _, c := range t.Changes {
			line("change", c.Kind, strings.Join(c.Path, "."), c.Class, c.Strategy)
		}
		for _, f := range t.Findings {
			line("finding", f.Severity, f.Rule, strings.Join(f.Path, ".")+":", f.Message, "=>", f.Fix)
		}
		names := []string{"phases"}
		for _, p := range t.Phases {
			if p.Gate.Open == (len(p.Gate.Reasons) > 0) {
				ts.Fatalf("the gate of %s has open: %t and the reasons %q", p.Name, p.Gate.Open, p.Gate.Reasons)
			}
			names = append(names, p.Name+map[bool]string{true: ":open", false: ":closed"}[p.Gate.Open])
			for _, reason := range p.Gate.Reasons {
				line(p.Name, "waits", reason)
			}
			for _, s := range p.Steps {
				line(p.Name, "step", s.Op, strings.Join(s.Path, "."))
				for _, sql := range s.SQL {
					line(p.Name, "sql", sql)
				}
			}
		}
		line(names...)
	}
}

func statements(ts *testscript.TestScript, args []string) {
	text, w := ts.ReadFile(args[0]), ts.Stdout()
	// Engines end a comment at a carriage return too.
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if !strings.HasPrefix(line, "--") {
			fmt.Fprintln(w, line)
		}
	}
}

func files(ts *testscript.TestScript, args []string) {
	w := ts.Stdout()
	ts.Check(fs.WalkDir(os.DirFS(ts.MkAbs(args[0])), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			_, err = io.WriteString(w, name+"\n")
		}
		return err
	}))
}

func truncate(ts *testscript.TestScript, args []string) {
	cut, err := strconv.Atoi(args[1])
	ts.Check(err)
	ts.Check(os.Truncate(ts.MkAbs(args[0]), int64(len(ts.ReadFile(args[0]))-cut)))
}

func iceberg(t *testing.T, ts *testscript.TestScript, args []string) {
	table := laketest.Iceberg{Snapshots: 1, Created: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)}
	for _, schema := range args[1:] {
		table.Schemas = append(table.Schemas, laketest.Fields(t, schema))
	}
	table.Write(t, ts.MkAbs(args[0]))
}
