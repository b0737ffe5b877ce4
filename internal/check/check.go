// Package check judges a pull request: what it changes in desired schemas, which gates its stages
// newly cross, whether its contracts are in order, and who must approve.
//
// Whatever could open a gate is taken from the merge base, or else reported as an override. Offline,
// the state of a table is rebuilt from the base's schema, its intents and their history.
package check

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"lakeplan/internal/check/verdict"
	"lakeplan/internal/config"
	"lakeplan/internal/gitrepo"
	"lakeplan/internal/project"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/catalog/directory"
	"lakeplan/lineage"
	"lakeplan/planner"
)

// Options are a command line's settings.
type Options struct {
	project.Options
	// Against is the ref that the work tree is to be merged into. Where it is needed and empty, the
	// first of Fallbacks that exists is taken.
	Against   string
	Fallbacks []string
	// Live reads the tables, and does not rebuild them. From implies it.
	Live bool
	// Compatibility replaces the policy's mode.
	Compatibility string
	// FailOn is the lowest severity that fails, or "" if none does.
	FailOn lakeschema.Severity
	// Reviews is a file with the pull request's reviews, or "". Author is the pull request's, and Commit
	// the one to be approved, by default HEAD.
	Reviews, Author, Commit string
	// Outputs are the files that the caller is going to write.
	Outputs []string
	// SkipApprovals lists who must approve, and does not demand it.
	SkipApprovals bool
}

// run is one check while it is made.
type run struct {
	Options
	ctx     context.Context
	project *project.Project
	head    *config.Config
	// base is nil without git. authority is the config whose settings hold: the base's, if it has one.
	base      *base
	authority *config.Config
	// repo is the repository that schemas may not leave. It is nil only for a live check outside any.
	repo *gitrepo.Repo
	// law is the config whose policy and owners hold: that of the target's newest commit.
	law    *config.Config
	mirror *mirror
	// brought are the lineage paths that only the pull request names, and unread those of them that lead outside.
	brought, unread map[string]bool
	// withheld are the variables that the config asks for and does not get.
	withheld map[string]varUse
	// reviews is nil if none were given.
	reviews *reviews
	// catalogs is nil offline.
	catalogs directory.Lister
	workers  int
	subjects []*subject
	// described are the tables as lineage knows them, once it has been read.
	described []lineage.Target
	result    *verdict.Result
}

// Run checks the work tree. A failed check is no error: errors are for input that cannot be read.
func Run(ctx context.Context, opts Options) (*verdict.Result, error) {
	opts.Live = opts.Live || opts.From != "" || opts.Create
	r := &run{Options: opts, ctx: ctx, result: &verdict.Result{
		FailOn: opts.FailOn, Live: opts.Live, Locate: func(string) (string, bool) { return "", false },
	}}
	defer func() {
		if r.repo != nil {
			r.repo.Close()
		}
	}()
	if !opts.Live { // a pull request's own config must not decide what is read, or where CI's secrets are sent
		opts.Load, opts.Connect = r.loadConfig, nil
	}
	p, err := project.Open(opts.Options)
	if err != nil {
		return nil, err
	}
	r.project, r.catalogs, r.result.Config = p, p.Catalogs(), p.Config.File
	r.head, r.authority, r.law = p.Config, p.Config, p.Config
	var tables []*project.Table
	// A pull request may remove a project's last table.
	if len(p.Config.Tables) > 0 || p.Config.File == "" || !r.whole() {
		if tables, err = p.Tables(); err != nil {
			return nil, err
		}
	}
	if err := r.openGit(); err != nil {
		return nil, err
	}
	r.reportWithheld()
	r.confineLineage()
	if r.mirror, err = r.mirrorLineage(); err != nil {
		return nil, err
	}
	defer r.mirror.remove()
	if err := r.openNamedFiles(); err != nil {
		return nil, err
	}
	// Parsing makes mostly garbage. Room that is never touched makes the collector run less often.
	defer runtime.KeepAlive(make([]byte, min(len(tables)<<16, 48<<20)))
	if r.workers = runtime.GOMAXPROCS(0); opts.Live {
		r.workers = project.Workers(tables)
	}
	r.pair(tables)
	for _, step := range []func() error{
		r.each((*subject).loadUnlessUntouched), r.wake, r.readHistory, r.each((*subject).establish), r.readLineage, r.each((*subject).judge),
	} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	r.judgeIDs()
	r.judgeProjectSettings()
	if err := r.judgeUnlisted(); err != nil {
		return nil, err
	}
	return r.conclude()
}

// openGit reads the base and the target. A live check needs neither without --against.
func (r *run) openGit() error {
	file := cmp.Or(r.head.File, r.To)
	if r.Live && r.Against == "" {
		r.repo, _ = gitrepo.Open(r.ctx, filepath.Dir(file))
		return nil
	}
	if r.base == nil { // else loadConfig has come this far
		err := r.openBase(file)
		if err == nil && r.head.File != "" {
			err = r.locateConfig(file)
		}
		if err != nil {
			return err
		}
	}
	if err := r.readBaseConfig(); err != nil {
		return err
	}
	return r.readTarget()
}

// openNamedFiles reads the reviews, unless the pull request has put a link in their place or an output's.
func (r *run) openNamedFiles() (err error) {
	for _, file := range append([]string{r.Reviews}, r.Outputs...) {
		if err := r.permit(file, file); err != nil {
			return err
		}
	}
	if r.Reviews != "" {
		r.reviews, err = readReviews(r.Reviews, r.Author, r.Commit)
	}
	return err
}

// whole reports whether all of the project's tables are meant.
func (r *run) whole() bool { return len(r.Names) == 0 && r.Table == "" && r.From == "" && r.To == "" }

// each returns a step for all tables, several at a time. Its error is that of the first table with one.
func (r *run) each(step func(*subject) error) func() error {
	return func() error {
		errs := make([]error, len(r.subjects))
		var group errgroup.Group
		for first := range r.workers {
			group.Go(func() error {
				for i := first; i < len(errs) && r.ctx.Err() == nil; i += r.workers {
					errs[i] = step(r.subjects[i])
				}
				return r.ctx.Err()
			})
		}
		return cmp.Or(group.Wait(), cmp.Or(errs...))
	}
}

func (r *run) conclude() (*verdict.Result, error) {
	result := r.result
	for _, s := range r.subjects {
		slices.SortStableFunc(s.out.Findings, func(a, b lakeschema.Finding) int {
			return verdict.Gravity(a.Severity) - verdict.Gravity(b.Severity)
		})
		result.Tables, result.Overrides = append(result.Tables, s.out), append(result.Overrides, s.overrides...)
	}
	if err := r.judgeApprovals(); err != nil {
		return nil, err
	}
	result.Passed = !slices.ContainsFunc(result.Entries(), func(e verdict.Entry) bool { return result.Fails(e.Finding) })
	return result, nil
}

var ruleByID = sync.OnceValue(func() map[string]lakeschema.Rule {
	rules := map[string]lakeschema.Rule{}
	for _, rule := range project.Rules() {
		rules[rule.ID] = rule
	}
	return rules
})

// graded gives a finding its rule's severity and remedy where it has none, and reports whether the
// policy keeps it.
func graded(f lakeschema.Finding, policy config.Policy) (lakeschema.Finding, bool) {
	rule := ruleByID()[f.Rule]
	f.Severity, f.Fix = cmp.Or(f.Severity, rule.Severity), cmp.Or(f.Fix, rule.Remedy)
	if rule.Adjustable {
		f.Severity = cmp.Or(policy.Severities[f.Rule], f.Severity)
	}
	if f.Path == nil {
		f.Path = lakeschema.Path{}
	}
	return f, f.Severity != planner.Off
}

// report records a finding about the project.
func (r *run) report(f lakeschema.Finding) {
	if f, kept := graded(f, r.law.Policy); kept {
		r.result.Findings = append(r.result.Findings, f)
	}
}

func finding(rule string, pos lakeschema.Position, path lakeschema.Path, format string, args ...any) lakeschema.Finding {
	return lakeschema.Finding{Rule: rule, Pos: pos, Path: path, Message: fmt.Sprintf(format, args...)}
}

func withFix(f lakeschema.Finding, format string, args ...any) lakeschema.Finding {
	f.Fix = fmt.Sprintf(format, args...)
	return f
}

const oneDay = 24 * time.Hour

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
