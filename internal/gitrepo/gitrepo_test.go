package gitrepo_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"lakeplan/internal/gitrepo"
)

func TestOddNamesAndLinks(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			t.Chdir(t.TempDir())
			t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
			t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
			names := []string{"q/a b.sql", "q/*.sql", "q/größe\t.sql", "-x", ":(top)y", "real/z missing"}
			for _, name := range names {
				require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o777))
				require.NoError(t, os.WriteFile(name, []byte(name), 0o666))
			}
			require.NoError(t, os.WriteFile("lines", []byte("a\nb\n"), 0o666))
			require.NoError(t, os.WriteFile("wide", []byte("\xff\xfe\n\x00a\x00"), 0o666))
			for link, target := range map[string]string{"q/more": "../real", "q/self": ".", "loop": "loop", "out": "../elsewhere"} {
				require.NoError(t, os.Symlink(target, link))
			}
			for _, args := range [][]string{{"init", "--object-format", format}, {"add", "."}, {"-c", "user.name=a", "-c", "user.email=a@example.invalid", "commit", "-m", "m"}} {
				out, err := exec.Command("git", args...).CombinedOutput()
				require.NoError(t, err, "%s", out)
			}
			repo, err := gitrepo.Open(t.Context(), "q")
			require.NoError(t, err)
			defer repo.Close()
			head, err := repo.Commit("HEAD")
			require.NoError(t, err)
			tree, err := repo.Tree(head)
			require.NoError(t, err)

			for _, name := range names {
				data, _, err := repo.Read(head, name)
				require.NoError(t, err)
				require.Equal(t, name, string(data))
				require.True(t, tree.Holds(name, data))
				require.False(t, tree.Holds(name, data[1:]))
				edits, err := repo.Mainline(head, name)
				require.NoError(t, err)
				require.Len(t, edits, 1)
				require.Equal(t, []string{name}, edits[0].Paths)
			}
			for _, name := range []string{"nothing", "loop", "out", "q", "-x/y"} {
				_, _, err := repo.Read(head, name)
				require.ErrorIs(t, err, fs.ErrNotExist, name)
			}
			require.True(t, tree.Holds("lines", []byte("a\r\nb\r\n")))
			require.False(t, tree.Holds("wide", []byte("\xff\xfe\r\n\x00a\x00")))
			require.True(t, tree.Holds("q/more/z missing", []byte("real/z missing")))
			files, places := tree.Files("q")
			require.Len(t, files, 4)
			require.Contains(t, files, gitrepo.File{Path: "q/more/z missing", Real: "real/z missing"})
			require.Contains(t, places, "real")

			for _, ref := range []string{"--all", "HEAD\nHEAD", ""} {
				_, err := repo.Commit(ref)
				require.Error(t, err, ref)
			}
		})
	}
}

// A folder that looks like a bare repository can be committed, and its config can name a program to run.
func TestCommittedFolderIsNoRepository(t *testing.T) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	t.Chdir(top)
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	other := t.TempDir()
	for _, args := range [][]string{{"init"}, {"init", other}, {"init", "--bare", "sub"}, {"-C", "sub", "config", "core.bare", "false"},
		{"config", "--file", "sub/config", "core.worktree", "."}} {
		out, err := exec.Command("git", args...).CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
	require.NoError(t, os.Symlink(other, "link"))
	// The way to the repository has a link too, as the temporary folder has on macOS.
	alias := filepath.Join(t.TempDir(), "alias")
	require.NoError(t, os.Symlink(top, alias))
	for _, dir := range []string{"sub", "sub/refs", "link", filepath.Join(alias, "sub"), filepath.Join(alias, "link")} {
		repo, err := gitrepo.Open(t.Context(), dir)
		require.NoError(t, err)
		require.Equal(t, top, repo.Top, dir)
		name, inside := repo.Rel(filepath.Join(alias, "link", "x"))
		require.True(t, inside)
		require.Equal(t, "link/x", name)
		_, err = repo.Lstat("link/.git")
		require.ErrorIs(t, err, fs.ErrNotExist)
		repo.Close()
	}
}

func TestGitsOwnFilesUnderAnyName(t *testing.T) {
	for _, name := range []string{".git", "a/.GIT/config", ".git. /config", "GIT~1/config", "git~2./config", ".git::$INDEX_ALLOCATION/config", ".g\u200cit/config", ".g\u0131t"} {
		require.True(t, gitrepo.InGitDir(name), name)
	}
	for _, name := range []string{".github/a", ".gitignore", "git/a", "a.git"} {
		require.False(t, gitrepo.InGitDir(name), name)
	}
}
