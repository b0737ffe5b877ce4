// Package gitrepo reads a git repository: commits, the files in them, and what a work tree changes.
// It runs git without a shell, never writes, and reads all objects through one process.
package gitrepo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// Repo is an open repository. Its methods may be called from several goroutines. Paths in it are
// relative to Top, with slashes.
type Repo struct {
	// Top is the work tree's folder, free of links.
	Top string
	// Shallow is set if the clone lacks older commits.
	Shallow bool

	ctx     context.Context
	cwd     string
	objects objects
}

// Open finds the repository around dir. Close it after use.
func Open(ctx context.Context, dir string) (*Repo, error) {
	cwd, err := syscall.Getwd() // os.Getwd gives $PWD, in whatever case it was typed
	if err != nil {
		return nil, err
	}
	r := &Repo{ctx: ctx, cwd: realPath(cwd)}
	r.Top = topAround(r.abs(dir))
	out, err := r.git("rev-parse", "--is-shallow-repository", "--show-toplevel")
	if err != nil {
		return nil, err
	}
	shallow, top, _ := strings.Cut(strings.TrimSuffix(out, "\n"), "\n")
	r.Top, r.Shallow = realPath(filepath.FromSlash(top)), shallow == "true"
	return r, nil
}

// Close ends the process that reads objects.
func (r *Repo) Close() { r.objects.close() }

func (r *Repo) command(args ...string) *exec.Cmd {
	// These keep a user's settings from changing what is printed.
	fixed := []string{"--no-pager", "--literal-pathspecs", "--no-replace-objects", "--no-optional-locks",
		"-c", "log.follow=false", "-c", "log.showSignature=false", "-c", "log.diffMerges=separate", "-c", "color.ui=false"}
	cmd := exec.CommandContext(r.ctx, "git", append(fixed, args...)...)
	cmd.Dir, cmd.Env = r.Top, append(os.Environ(), "LC_ALL=C", "GIT_TERMINAL_PROMPT=0")
	return cmd
}

// errNo is git's exit code 1 with no message, by which it says that it found nothing.
var errNo = errors.New("git found nothing")

func (r *Repo) git(args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := r.command(args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	message, _, _ := strings.Cut(strings.TrimSpace(stderr.String()), "\n")
	switch {
	case err == nil:
		return string(out), nil
	case r.ctx.Err() != nil:
		return "", r.ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("git is not installed")
	case cmd.ProcessState == nil:
		return "", fmt.Errorf("git %s: %w", args[0], err)
	case message == "" && cmd.ProcessState.ExitCode() == 1:
		return "", errNo
	}
	return "", fmt.Errorf("git %s: %s", args[0], strings.TrimPrefix(message, "fatal: "))
}

// Commit returns the id of the commit that ref names, or "" if there is none.
func (r *Repo) Commit(ref string) (string, error) {
	if ref == "" || strings.HasPrefix(ref, "-") || strings.ContainsAny(ref, "\x00\r\n") {
		return "", fmt.Errorf("%q is not a branch, tag or commit", ref)
	}
	object, err := r.object(ref + "^{commit}")
	return object.id, err
}

// Target is Commit for a branch to merge into. Git would prefer a tag called origin/main, which
// anyone who can push may make, to the remote's branch.
func (r *Repo) Target(ref string) (string, error) {
	id, err := r.Commit(ref)
	if err != nil || id == "" || !strings.Contains(ref, "/") {
		return id, err
	}
	remote, err := r.Commit("refs/remotes/" + ref)
	return cmp.Or(remote, id), err
}

// MergeBase returns the newest commit that two commits share, or "" if the clone holds none.
func (r *Repo) MergeBase(a, b string) (string, error) {
	out, err := r.git("merge-base", "--end-of-options", a, b)
	if errors.Is(err, errNo) {
		return "", nil
	}
	return strings.TrimSpace(out), err
}

func fields(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

// Changes is how tracked files differ.
type Changes struct {
	// Paths are those added, changed or deleted.
	Paths map[string]bool
	// Moved gives the new path of each file that git takes for renamed.
	Moved map[string]string
}

// Changes compares one commit with the work tree, or two with each other. It shows a submodule's new
// pin even if .gitmodules says to ignore it.
func (r *Repo) Changes(commits ...string) (Changes, error) {
	args := append([]string{"diff", "--name-status", "-z", "--find-renames", "--no-ext-diff", "--ignore-submodules=untracked", "--end-of-options"}, commits...)
	out, err := r.git(append(args, "--")...)
	return parseChanges(out), err
}

func parseChanges(out string) Changes {
	c := Changes{map[string]bool{}, map[string]string{}}
	for rest := fields(out); len(rest) >= 2; rest = rest[2:] {
		if c.Paths[rest[1]] = true; rest[0][0] == 'R' && len(rest) > 2 {
			c.Paths[rest[2]], c.Moved[rest[1]] = true, rest[2]
			rest = rest[1:]
		}
	}
	return c
}

// Untracked lists the files beneath paths that git does not track: either the ignored ones or the others.
func (r *Repo) Untracked(ignored bool, paths ...string) ([]string, error) {
	args := []string{"ls-files", "-z", "--others", "--exclude-standard"}
	if ignored {
		args = append(args, "--ignored")
	}
	out, err := r.git(append(append(args, "--"), paths...)...)
	return fields(out), err
}
