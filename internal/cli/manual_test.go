package cli_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"lakeplan/internal/cli"
	"lakeplan/internal/laketest"
)

// shown is a lakeplan command line of the manual.
type shown struct {
	args []string
	// stdout is the file after a >.
	stdout string
	// inCheckout is set for go run.
	inCheckout bool
}

const shellWord = `(?:'[^']*'|"[^"]*"|[^\s'"|&;()<>#])(?:'[^']*'|"[^"]*"|[^\s'"|&;()<>])*`

var (
	fencedBlock = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```")
	commandLine = regexp.MustCompile(`(?m)(?:^|[$&|;(-]|run:) *(?:[A-Z_]+=\S* )*(go run \./cmd/|\./)?lakeplan((?: +` + shellWord + `)+)(?: +> *(\S+))?`)
	comment     = regexp.MustCompile(`(?m)(^| )#.*`)
)

func shownIn(block string) (commands []shown) {
	block = comment.ReplaceAllString(strings.ReplaceAll(block, "\\\n", " "), "")
	for _, match := range commandLine.FindAllStringSubmatch(block, -1) {
		c := shown{stdout: match[3], inCheckout: strings.HasPrefix(match[1], "go")}
		for _, word := range regexp.MustCompile(shellWord).FindAllString(match[2], -1) {
			c.args = append(c.args, strings.NewReplacer("'", "", `"`, "").Replace(word))
		}
		commands = append(commands, c)
	}
	return commands
}

// local reports whether a command names no service, variable or file outside its folder.
func (c shown) local() bool {
	if i := slices.Index(c.args, "--executor"); i >= 0 && c.args[i+1] != "embedded" {
		return false
	}
	return !slices.ContainsFunc(append([]string{c.stdout}, c.args...), func(word string) bool {
		return strings.ContainsAny(word, ":$~") || strings.Contains(word, "..") || strings.HasPrefix(word, "/") || strings.Contains(word, "=/")
	})
}

func manualPages(t *testing.T) map[string]string {
	t.Helper()
	repo := os.DirFS(laketest.Root(t))
	names, err := fs.Glob(repo, "docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	pages := map[string]string{}
	for _, name := range append(names, "README.md", "docs/examples/gitlab-ci.yml") {
		text, err := fs.ReadFile(repo, name)
		if err != nil {
			t.Fatal(err)
		}
		if pages[name] = string(text); strings.HasSuffix(name, ".yml") {
			pages[name] = "```yaml\n" + pages[name] + "```\n"
		}
	}
	for _, cmd := range append(cli.Root().Commands(), cli.Root()) {
		pages[cmd.Name()+" --help"] = "```sh\n" + cmd.Example + "\n```\n"
	}
	return pages
}

// TestManualCommands parses every command line that the manual and the help show. It runs those of sh
// blocks unless they name a service, and none may end in an error. They run on a demo lake, with the
// files of testdata/manual beside it.
func TestManualCommands(t *testing.T) {
	pages, checkout := manualPages(t), laketest.Root(t)
	for _, variable := range append(slices.Clone(gitEnvironment), "GITHUB_BASE_REF=", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME=") {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	demo := manualDemo(t, checkout)
	parsed, ran := 0, 0
	for _, page := range slices.Sorted(maps.Keys(pages)) {
		for _, block := range fencedBlock.FindAllStringSubmatch(pages[page], -1) {
			if !slices.Contains([]string{"sh", "bash", "console", "yaml"}, block[1]) {
				continue
			}
			lakes := manualLakes{demo: demo}
			for _, c := range shownIn(block[2]) {
				if parsed++; !parses(t, page, c.args) || block[1] != "sh" || !c.local() {
					continue
				}
				if t.Chdir(checkout); !c.inCheckout || slices.Contains(c.args, "--out") {
					t.Chdir(lakes.folderFor(t, c.args[0]))
				}
				if code, stderr := c.run(t); code == 1 {
					t.Errorf("%s: %q: %s", page, c.args, stderr)
				}
				ran++
			}
		}
	}
	if t.Logf("%d commands are parsed, and %d of them run", parsed, ran); parsed < 90 || ran < 65 {
		t.Error("that is too few: commands are no longer found")
	}
}

func parses(t *testing.T, page string, args []string) bool {
	t.Helper()
	cmd, rest, err := cli.Root().Find(args)
	if err == nil {
		err = cmd.ParseFlags(rest)
	}
	if err == nil && !cmd.Flag("help").Changed {
		err = cmd.ValidateArgs(cmd.Flags().Args())
	}
	if err != nil {
		t.Errorf("%s: %q: %v", page, args, err)
	}
	return err == nil
}

func (c shown) run(t *testing.T) (code int, stderr string) {
	t.Helper()
	if c.args[0] == "apply" || c.args[0] == "rollback" {
		c.args = append(slices.Clip(c.args), "--yes")
	}
	var out, errs strings.Builder
	if code = cli.Run(t.Context(), c.args, &out, &errs); c.stdout != "" && code == 0 {
		laketest.WriteFile(t, c.stdout, []byte(out.String()))
	}
	return code, strings.TrimSpace(errs.String())
}

func mustRun(t *testing.T, c shown) {
	t.Helper()
	if code, stderr := c.run(t); code != 0 {
		t.Fatalf("%q: exit code %d: %s", c.args, code, stderr)
	}
}

// manualDemo returns a git repository with the demo lake, and all else that the manual's commands name.
func manualDemo(t *testing.T, checkout string) fs.FS {
	t.Helper()
	dir := t.TempDir()
	for _, copied := range [][2]string{
		{"testdata/demo", "."}, {"internal/cli/testdata/manual", "."},
		{"testdata/demo/warehouse/shop", "lake/shop.db"}, {"testdata/demo/warehouse/shop/payments", "events"},
	} {
		if err := os.CopyFS(filepath.Join(dir, copied[1]), os.DirFS(filepath.Join(checkout, copied[0]))); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(dir)
	mustRun(t, shown{args: []string{"inspect", "schemas/orders.yaml", "--format", "sql"}, stdout: "schemas/orders.sql"})
	mustRun(t, shown{args: []string{"inspect", "events", "--format", "sql"}, stdout: "events_now.sql"})
	mustRun(t, shown{args: []string{"inspect", "schemas/payments.sql", "--table", "events", "--format", "sql"}, stdout: "events.sql"})
	for _, args := range []string{"init -q -b main --template=", "add -A -- :!warehouse", "-c maintenance.auto=false commit -q -m Start", "update-ref refs/remotes/origin/main HEAD"} {
		if out, err := exec.CommandContext(t.Context(), "git", strings.Fields(args)...).CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v: %s", args, err, out)
		}
	}
	return os.DirFS(dir)
}

// manualLakes are the folders that the commands of one block share.
type manualLakes struct {
	demo             fs.FS
	copied, writable string
}

func (l *manualLakes) folderFor(t *testing.T, command string) string {
	t.Helper()
	// The demo that Spark wrote is a copy, to which nothing can be committed.
	if slices.Contains([]string{"status", "rehearse", "apply", "rollback"}, command) {
		if l.writable == "" {
			l.writable = t.TempDir()
			mustRun(t, shown{args: []string{"demo", l.writable}})
			t.Chdir(l.writable)
			mustRun(t, shown{args: []string{"plan", "--out", "plans"}})
			laketest.WriteFile(t, "intents.yaml", []byte("intents: []\n"))
		}
		return l.writable
	}
	if l.copied == "" || command == "init" {
		l.copied = t.TempDir()
		err := os.CopyFS(l.copied, l.demo)
		if err == nil && command == "init" {
			err = os.Remove(filepath.Join(l.copied, "lakeplan.yaml"))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return l.copied
}

// A code span such as `plan --out` need not be a whole command, but its names must be real.
func TestManualNamesRealFlags(t *testing.T) {
	root := cli.Root()
	for page, text := range manualPages(t) {
		for _, span := range regexp.MustCompile("`([^`\n]+)`").FindAllStringSubmatch(fencedBlock.ReplaceAllString(text, ""), -1) {
			line, whole := strings.CutPrefix(span[1], "lakeplan ")
			name, _, _ := strings.Cut(strings.TrimSuffix(line, `\`), " ")
			i := slices.IndexFunc(root.Commands(), func(cmd *cobra.Command) bool { return cmd.Name() == name })
			if i < 0 {
				if whole && regexp.MustCompile(`^[a-z]+$`).MatchString(name) {
					t.Errorf("%s: %s is no command", page, span[0])
				}
				continue
			}
			for _, flag := range regexp.MustCompile(` --([a-z-]+)`).FindAllStringSubmatch(line, -1) {
				if root.Commands()[i].Flag(flag[1]) == nil {
					t.Errorf("%s: %s: there is no flag%s", page, span[0], flag[0])
				}
			}
		}
	}
}

func TestEachHelpShowsAnExample(t *testing.T) {
	for _, cmd := range cli.Root().Commands() {
		var help strings.Builder
		if code := cli.Run(t.Context(), []string{cmd.Name(), "--help"}, &help, &help); code != 0 {
			t.Fatalf("%s --help: %s", cmd.Name(), &help)
		}
		_, examples, _ := strings.Cut(help.String(), "\nExamples:\n")
		if !slices.ContainsFunc(shownIn(examples), func(c shown) bool { return c.args[0] == cmd.Name() }) {
			t.Errorf("%s --help has no example of the command:\n%s", cmd.Name(), &help)
		}
	}
}

// The flags' names are a promise, so a change to any must show as a change to the manual.
func TestFlagTableIsFresh(t *testing.T) {
	takers := map[string][]string{}
	for _, cmd := range cli.Root().Commands() {
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			if f.Name == "help" || f.Hidden {
				return
			}
			value, _ := pflag.UnquoteUsage(f)
			row := "`" + strings.TrimSpace("--"+f.Name+" "+strings.ReplaceAll(value, "|", `\|`)) + "`"
			if f.Shorthand != "" {
				row += ", `-" + f.Shorthand + "`"
			}
			takers[row] = append(takers[row], cmd.Name())
		})
	}
	const start = "<!-- Generated: go test ./internal/cli -run FlagTable -update -->\n\n"
	table := "| Flag | Commands |\n|---|---|\n"
	for _, flag := range slices.Sorted(maps.Keys(takers)) {
		table += fmt.Sprintf("| %s | %s |\n", flag, strings.Join(takers[flag], ", "))
	}
	before, old, _ := strings.Cut(manualPages(t)["docs/commands.md"], start)
	if *update {
		laketest.WriteFile(t, filepath.Join(laketest.Root(t), "docs", "commands.md"), []byte(before+start+table))
	} else if old != table {
		t.Errorf("the table of flags in docs/commands.md is stale; run go test ./internal/cli -run FlagTable -update. It should be:\n%s", table)
	}
}
