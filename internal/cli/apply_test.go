package cli_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/iceberg-go/catalog/hadoop"
	"github.com/rogpeppe/go-internal/testscript"

	"lakeplan/internal/embedded"
	"lakeplan/internal/laketest"
)

// TestApply runs testdata/apply/*.txtar, on real tables. Besides exits, fails, edit and says, each has:
//
//	rows TABLE JSON    appends a list of rows to wh/db/TABLE
//	scan TABLE         prints its rows, sorted, as iceberg-go's own reader gives them
func TestApply(t *testing.T) {
	runScripts(t, applyParams("testdata/apply"))
}

func applyParams(dir string) testscript.Params {
	return testscript.Params{
		Dir: dir, UpdateScripts: *update,
		Setup: func(env *testscript.Env) error { return os.Mkdir(filepath.Join(env.WorkDir, ".git"), 0o777) },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": command(1, exits), "fails": command(1, fails), "edit": command(3, edit), "says": command(1, says),
			"rows": command(2, func(ts *testscript.TestScript, args []string) {
				ts.Check(embedded.AppendJSON(context.Background(), ts.MkAbs("wh/db/"+args[0]), strings.NewReader(args[1])))
			}),
			"scan": command(1, scanRows),
		},
	}
}

func scanRows(ts *testscript.TestScript, args []string) {
	ctx := context.Background()
	catalog, err := hadoop.NewCatalog("test", ts.MkAbs("wh"), nil)
	ts.Check(err)
	table, err := catalog.LoadTable(ctx, []string{"db", args[0]})
	ts.Check(err)
	_, batches, err := table.Scan().ToArrowRecords(ctx)
	ts.Check(err)
	var text strings.Builder
	for batch, err := range batches {
		ts.Check(err)
		ts.Check(array.RecordToJSON(batch, &text))
	}
	fmt.Fprint(ts.Stdout(), strings.Join(slices.Sorted(strings.Lines(text.String())), ""))
}

// TestTutorial follows docs/tutorial.md. It runs each command of a console block, which must exit with the code
// that a comment gives and print the lines that follow it, and makes the edit of each diff block.
func TestTutorial(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(laketest.Root(t), "docs", "tutorial.md"))
	if err != nil {
		t.Fatal(err)
	}
	quoted := func(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
	var script []string
	for _, block := range regexp.MustCompile("(?s)```(console|diff)\n(.*?)\n```").FindAllStringSubmatch(string(page), -1) {
		var was, is []string
		for line := range strings.SplitSeq(block[2], "\n") {
			typed, isCommand := strings.CutPrefix(line, "$ ")
			typed, code, _ := strings.Cut(typed, "  # exits with ")
			switch {
			case block[1] == "diff":
				if line[0] != '+' {
					was = append(was, line[1:])
				}
				if line[0] != '-' {
					is = append(is, line[1:])
				}
			case isCommand && code != "":
				script = append(script, "exits "+code+strings.TrimPrefix(typed, "lakeplan"))
			case isCommand:
				script = append(script, typed)
			case strings.Trim(line, " …") != "":
				script = append(script, "says "+quoted(regexp.QuoteMeta(strings.Join(strings.Fields(strings.TrimSuffix(line, "…")), " "))))
			}
		}
		if len(was) > 0 {
			script = append(script, "edit lakeplan.yaml "+quoted(strings.Join(was, `\n`))+" "+quoted(strings.Join(is, `\n`)))
		}
	}
	if !slices.Contains(script, "lakeplan demo tryout") {
		t.Fatal("the page's commands were not found")
	}
	dir := t.TempDir()
	laketest.WriteFile(t, filepath.Join(dir, "tutorial.txtar"), []byte(strings.Join(script, "\n")+"\n"))
	runScripts(t, applyParams(dir))
}
