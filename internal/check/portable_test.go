package check

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lakeplan/internal/check/verdict"
	"lakeplan/internal/project"
	"lakeplan/lakeschema"
)

// These tests give a repository what it has on Windows and macOS. A hard link stands for the second name
// that a file has there.

func put(t *testing.T, name, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o777))
	require.NoError(t, os.WriteFile(name, []byte(text), 0o666))
}

func git(t *testing.T, args ...string) {
	out, err := exec.Command("git", append([]string{"-c", "user.name=a", "-c", "user.email=a@example.invalid"}, args...)...).CombinedOutput()
	require.NoError(t, err, "%s", out)
}

// merged commits a project, and enters it through a link.
func merged(t *testing.T) {
	alias := filepath.Join(t.TempDir(), "alias")
	require.NoError(t, os.Symlink(t.TempDir(), alias))
	t.Chdir(alias)
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	put(t, "lakeplan.yaml", "lineage: [queries]\ntables: [{name: shop.orders, to: orders.sql}]\n")
	put(t, "orders.sql", "CREATE TABLE shop.orders (\nid bigint, zip string)\n")
	put(t, "queries/log.jsonl", `{"query": "select zip from shop.orders", "user": "bi"}`+"\n")
	put(t, "queries/a.sql", "select id\nfrom shop.orders\n")
	git(t, "init", "-q", "-b", "main", "--template=")
	git(t, "add", ".")
	git(t, "commit", "-q", "-m", "Start")
}

func checked(t *testing.T, opts project.Options) (*verdict.Result, error) {
	return Run(t.Context(), Options{Options: opts, Against: "main", FailOn: lakeschema.Error})
}

// secondName makes name lead to a file, unless the file system does so itself.
func secondName(t *testing.T, file, name string) {
	if !exists(name) {
		require.NoError(t, os.Link(file, name))
	}
}

func TestCheckoutWithCRLFChangesNothing(t *testing.T) {
	merged(t)
	git(t, "config", "core.autocrlf", "true")
	git(t, "rm", "-rq", ".")
	git(t, "checkout", "-q", "HEAD", "--", ".")
	data, err := os.ReadFile("orders.sql")
	require.NoError(t, err)
	require.Contains(t, string(data), "\r\n")
	result, err := checked(t, project.Options{})
	require.NoError(t, err)
	require.Empty(t, result.Entries())
	require.Equal(t, verdict.Unchanged, result.Tables[0].Status)
}

func TestNameInAnotherCaseIsNoNewTable(t *testing.T) {
	merged(t)
	put(t, "orders.sql", "CREATE TABLE shop.orders (id bigint)")
	secondName(t, "orders.sql", "Orders.sql")
	_, err := checked(t, project.Options{To: "Orders.sql"})
	require.ErrorContains(t, err, "git has this as orders.sql")

	secondName(t, "queries/a.sql", "queries/A.sql")
	_, err = checked(t, project.Options{Lineage: []string{"queries/A.sql"}})
	require.ErrorContains(t, err, "git has this as queries/a.sql")
}

func TestNewLinkIsKnownByAnyName(t *testing.T) {
	merged(t)
	outside := t.TempDir()
	put(t, filepath.Join(outside, "q.sql"), "select zip from shop.orders")
	put(t, "orders.sql", "CREATE TABLE shop.orders (id bigint)")
	require.NoError(t, os.Symlink(outside, "logſ")) // which macOS takes for logs
	git(t, "add", ".")
	secondName(t, "logſ", "logs")
	_, err := checked(t, project.Options{Lineage: []string{"logs"}})
	require.ErrorContains(t, err, "link to a file outside the repository")
}

func TestTemporaryFolderInAnySpelling(t *testing.T) {
	merged(t)
	temp := t.TempDir() + "/./"
	t.Setenv("TMPDIR", temp)
	t.Setenv("TMP", temp)
	require.NoError(t, os.Remove("queries/log.jsonl"))
	result, err := checked(t, project.Options{})
	require.NoError(t, err)
	require.Len(t, result.Overrides, 1)
	require.True(t, strings.HasSuffix(result.Overrides[0].Message, " in "+filepath.Join("queries", "log.jsonl")), result.Overrides[0].Message)
}

func TestCopiesStandInForLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	put(t, "from/deep/a.sql", "a")
	put(t, "from/.git/config", "token")
	require.NoError(t, copyFiles("from", "to"))
	require.NoError(t, copyFiles(filepath.Join("to", "deep", "a.sql"), "one.sql"))
	data, err := os.ReadFile("one.sql")
	require.NoError(t, err)
	require.Equal(t, "a", string(data))
	require.NoDirExists(t, "to/.git")

	require.NoError(t, os.Symlink("../one.sql", "from/link"))
	require.ErrorContains(t, copyFiles("from", "again"), "link cannot be copied")
}
