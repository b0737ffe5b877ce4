package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"

	"lakeplan/internal/config"
	"lakeplan/internal/gitrepo"
	"lakeplan/lakeschema"
)

// base is the commit at which the pull request left its target, and the history before it.
type base struct {
	repo *gitrepo.Repo
	// commit is the merge base of head and target.
	commit, head, target string
	tree                 *gitrepo.Tree
	// changes lead from the merge base to the work tree, and gained from it to the target.
	changes, gained gitrepo.Changes
	// config is nil if the base has none. configFile is then "".
	config     *config.Config
	configFile string
	env        string

	// edits are the mainline's edits of the paths in logged.
	edits  []gitrepo.Edit
	logged map[string]bool
	// configs holds a function that parses each version of the config once, by its id in git.
	configs sync.Map
}

const deepen = "fetch the whole history with `git fetch --unshallow`; in GitHub Actions set `fetch-depth: 0`, in GitLab `GIT_DEPTH: 0`"

// openBase opens the repository around a file, and finds the base in it.
func (r *run) openBase(file string) error {
	repo, err := gitrepo.Open(r.ctx, filepath.Dir(file))
	if err != nil {
		return fmt.Errorf("%w; check needs a git repository, or --live to compare with the tables", err)
	}
	r.repo = repo
	b := &base{repo: repo, env: r.Env}
	if err := r.findBase(b); err != nil {
		return err
	}
	var listing sync.WaitGroup
	var changesErr error
	listing.Go(func() { b.changes, changesErr = repo.Changes(b.commit) })
	b.tree, err = repo.Tree(b.commit)
	listing.Wait()
	if err = cmp.Or(err, changesErr); err != nil {
		return err
	}
	r.base, r.result.Base, r.result.Locate = b, b.commit, repo.Rel
	return nil
}

func (r *run) findBase(b *base) (err error) {
	refs := r.Fallbacks
	if r.Against == "" && len(refs) == 1 { // CI has named it
		r.Against = refs[0]
	}
	if r.Against != "" {
		refs = []string{r.Against}
	}
	for _, r.result.Against = range refs {
		if b.target, err = b.repo.Target(r.result.Against); err != nil {
			return fmt.Errorf("--against: %w", err)
		} else if b.target != "" {
			break
		}
	}
	switch {
	case b.target == "" && r.Against == "":
		return errors.New("there is no main branch to compare with; name one with --against, or give --live")
	case b.target == "" && b.repo.Shallow:
		return fmt.Errorf("--against: this shallow clone has no %s; fetch that branch, and %s", r.Against, deepen)
	case b.target == "":
		return fmt.Errorf("--against: the repository has no branch, tag or commit %s; fetch it, or correct the name", r.Against)
	}
	if b.head, err = b.repo.Commit("HEAD"); err != nil || b.head == "" {
		return cmp.Or(err, errors.New("this branch has no commit yet; make one first"))
	}
	switch b.commit, err = b.repo.MergeBase(b.target, b.head); {
	case err != nil || b.commit != "":
		return err
	case b.repo.Shallow:
		return fmt.Errorf("--against: this shallow clone ends before the commit at which HEAD left %s; %s", r.result.Against, deepen)
	}
	return fmt.Errorf("--against: HEAD and %s share no commit; name the branch that this one is to be merged into", r.result.Against)
}

// changesAt reports whether the pull request changes a file at or beneath a path.
func (b *base) changesAt(name string) bool {
	for changed := range b.changes.Paths {
		if gitrepo.Within(changed, name) {
			return true
		}
	}
	return false
}

// read returns a file as a commit has it.
func (b *base) read(commit, file string) ([]byte, error) {
	name, inside := b.repo.Rel(file)
	if !inside {
		return nil, fs.ErrNotExist
	}
	return b.repo.ReadThrough(commit, name)
}

// InRepository returns a position with its file relative to the top of the repository, if it is in one.
func InRepository(ctx context.Context, pos lakeschema.Position) lakeschema.Position {
	if repo, err := gitrepo.Open(ctx, filepath.Dir(pos.File)); err == nil {
		defer repo.Close()
		if name, inside := repo.Rel(pos.File); inside {
			pos.File = name
		}
	}
	return pos
}
