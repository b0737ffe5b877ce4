package check

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"lakeplan/internal/input"
	"lakeplan/lakeschema"
	"lakeplan/planner"
)

// semver is MAJOR, MINOR and PATCH. A pre-release or a build does not count as a rise.
type semver [3]int

// The parts of a semver, and what a change needs that needs none.
const (
	major = iota
	minor
	patch
	noRise
)

var semverForm = input.Pattern(`^v?(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$`)

func parseSemver(text string) (v semver, valid bool) {
	parts := semverForm().FindStringSubmatch(text)
	for i := 0; parts != nil && i < len(v); i++ {
		v[i], _ = strconv.Atoi(parts[i+1]) // nine digits always fit
	}
	return v, parts != nil
}

func (v semver) String() string { return fmt.Sprintf("%d.%d.%d", v[major], v[minor], v[patch]) }

func (v semver) raised(part int) semver {
	if part != noRise {
		v[part]++
		clear(v[part+1:])
	}
	return v
}

// judgeVersion demands a version that rises enough, and its entry in the changelog.
func (s *subject) judgeVersion() {
	c := s.is.contract()
	if c == nil || s.out.Plan.Refused() {
		return
	}
	old := s.was.contract()
	if start := s.delta.Request.Current; s.was == nil && start != nil {
		old = start.Contract
	}
	pos := s.keyPos("metadata.version", "metadata")
	now, valid := parseSemver(c.Version)
	was, comparable := parseSemver(cmp.Or(old, &lakeschema.Contract{}).Version)
	part, what := noRise, ""
	if comparable {
		part, what = s.rise(old, c)
	}
	least := cmp.Or(was.raised(part), semver{1, 0, 0})
	entry := func(version string) string { return s.changelogAdvice(version, cmp.Or(what, "say what changed")) }
	switch {
	case !valid:
		s.report(withFix(finding("version-invalid", pos, nil, "the version %q is not MAJOR.MINOR.PATCH", c.Version), "Write `version: %s`.", least))
	case !comparable:
	case slices.Compare(now[:], was[:]) < 0 && part == noRise:
		s.report(withFix(finding("version-too-low", pos, nil, "the version falls from %s to %s", old.Version, c.Version), "Keep `version: %s`.", old.Version))
	case part != noRise && slices.Compare(now[:], least[:]) < 0:
		s.report(withFix(finding("version-too-low", pos, nil, "the version is %s, and this needs a %s rise from %s: %s", c.Version, [...]string{"MAJOR", "MINOR", "PATCH"}[part], old.Version, what),
			"Write `version: %s`, and %s", least, entry(least.String())))
	case c.Version != old.Version && !hasEntry(c.Changelog, c.Version):
		s.report(withFix(finding("changelog-missing", s.keyPos("metadata.changelog", "metadata.version"), nil, "the changelog has no entry for %s", c.Version), "%s", upperFirst(entry(c.Version))))
	}
}

// changelogAdvice spells an entry in the form that the contract's changelog has. Where a line cannot
// simply be added, it spells the whole changelog.
func (s *subject) changelogAdvice(version, what string) string {
	whole := strings.TrimSpace(s.is.contract().Changelog + "\n- " + version + ": " + what)
	if other := s.standard(); other.extension != "" {
		return "make this the changelog, " + other.extension + ":\n  changelog: " + input.Quote(whole)
	}
	var file struct{ Metadata struct{ Changelog yaml.Node } }
	if data, err := s.readWork(schemaFile(s.is.settings.To)); err == nil {
		_ = yaml.Unmarshal(data, &file) // failing that, the whole changelog always fits
	}
	entry := version + ": " + input.Quote(what)
	switch log := file.Metadata.Changelog; {
	case log.Kind == yaml.MappingNode && log.Style == 0:
		return "add this to `metadata.changelog`:\n  " + entry
	case log.Kind == yaml.SequenceNode && log.Style == 0, log.Style == yaml.LiteralStyle:
		return "add this to `metadata.changelog`:\n  - " + entry
	}
	return "make this the changelog, under `metadata`:\n  changelog: " + input.Quote(whole)
}

// hasEntry reports whether a line of the changelog begins with the version, and text follows it.
func hasEntry(changelog, version string) bool {
	return regexp.MustCompile(`(?m)^[^\pL\pN\n]*(?:(?i:version)\s+|v)?` + regexp.QuoteMeta(strings.TrimPrefix(version, "v")) + `(?:[^\w.+-]|\.\s)[^\pL]*\pL`).MatchString(changelog)
}

// rise returns the part of the version that must rise, and says what changed.
func (s *subject) rise(was, is *lakeschema.Contract) (part int, what string) {
	part = noRise
	var changes []string
	note := func(needed int, text string) { part, changes = min(part, needed), appendNew(changes, text) }
	for _, c := range s.delta.Changes {
		field := cmp.Or(c.Path.String(), "the table")
		switch {
		case c.Kind == planner.Doc:
			note(patch, "describe "+field)
		case c.Class == planner.Dangerous:
			note(major, string(c.Kind)+" "+field)
		default:
			note(minor, string(c.Kind)+" "+field)
		}
	}
	// A table's format may keep no comments, and then no plan shows them.
	for path, f := range lakeschema.Walk(s.is.schema.Fields) {
		if s.was != nil && s.was.schema.Field(path) != nil && s.was.schema.Field(path).Doc != f.Doc {
			note(patch, "describe "+path.String())
		}
	}
	if was.SLA != is.SLA {
		note(patch, "change the SLA")
	}
	if !slices.Equal(spellQuality(was), spellQuality(is)) {
		note(patch, "change the quality rules")
	}
	const most = 6
	if len(changes) > most {
		changes = append(changes[:most-1], fmt.Sprintf("%d more changes", len(changes)-most+1))
	}
	return part, strings.Join(changes, "; ")
}

func spellQuality(c *lakeschema.Contract) (rules []string) {
	for _, q := range c.Quality {
		rules = append(rules, fmt.Sprintf("%s %q %q %q %q", q.Kind, q.Path.Key(), q.Min, q.Max, slices.Sorted(slices.Values(q.Keys))))
	}
	slices.Sort(rules)
	return rules
}
