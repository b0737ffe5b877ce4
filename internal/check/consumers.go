package check

import (
	"cmp"
	"slices"
	"strings"

	"lakeplan/internal/check/verdict"
	"lakeplan/lakeschema"
	"lakeplan/lineage"
)

// consumerNames spells the consumers of some uses for a sentence, or returns "".
func consumerNames(uses []lineage.Use) string {
	var names []string
	seen := map[string]bool{}
	for _, use := range uses {
		if seen[consumerKey(use)] {
			continue
		}
		seen[consumerKey(use)] = true
		var about []string
		if use.Owner != "" {
			about = append(about, use.Owner)
		}
		if use.Access == lineage.Possible {
			about = append(about, "possibly")
		}
		if names = append(names, use.Consumer); len(about) > 0 {
			names[len(names)-1] += " (" + strings.Join(about, ", ") + ")"
		}
	}
	return shortList(names)
}

// ownerOf returns a consumer's owner as the base has it. The pull request's word counts only for a
// consumer that it brings.
func (s *subject) ownerOf(consumer string) string {
	for _, usage := range []*lineage.Usage{s.before, s.after} {
		known := false
		for _, use := range usage.Uses {
			if strings.EqualFold(use.Consumer, consumer) {
				if known = true; use.Owner != "" {
					return use.Owner
				}
			}
		}
		if known {
			break
		}
	}
	return ""
}

// listConsumers records who uses the fields at stake, on either side.
func (s *subject) listConsumers() {
	s.out.Consumers = nil
	seen := map[string]bool{}
	for i, usage := range []*lineage.Usage{{Uses: slices.Concat(s.after.Uses, s.hidden)}, s.before} {
		for n := range s.stakes {
			at := &s.stakes[n]
			if !at.felt {
				continue
			}
			for _, use := range usage.Of(at.path) {
				at.consumers = appendNew(at.consumers, use.Consumer)
				if key := consumerKey(use) + "\x00" + at.path.Key(); !seen[key] && !seen[consumerKey(use)+"\x01"+use.Path.Key()] {
					seen[key], seen[consumerKey(use)+"\x01"+use.Path.Key()] = true, true
					s.out.Consumers = append(s.out.Consumers, verdict.Consumer{Name: use.Consumer, Owner: s.ownerOf(use.Consumer), Use: use.Access,
						Path: append(lakeschema.Path{}, use.Path...), File: use.Pos.File, Line: use.Pos.Line, Fixed: i > 0})
				}
			}
		}
	}
}

// listUpset adds those whom a change upsets though they do not use its field, such as a writer by position.
func (s *subject) listUpset() {
	listed := map[string]bool{}
	for _, c := range s.out.Consumers {
		listed[c.Name] = true
	}
	for _, d := range s.out.Plan.Duties {
		if !listed[d.Consumer] && slices.ContainsFunc(s.stakes, func(at stake) bool { return at.path.Overlaps(d.Path) }) {
			listed[d.Consumer] = true
			s.out.Consumers = append(s.out.Consumers, verdict.Consumer{Name: d.Consumer, Owner: s.ownerOf(d.Consumer), Use: d.Access,
				Path: lakeschema.Path{}, File: d.Pos.File, Line: d.Pos.Line})
		}
	}
}

// judgeVouching shows where the pull request speaks for a consumer.
func (s *subject) judgeVouching() {
	if s.base == nil {
		return
	}
	for _, i := range s.is.intents {
		old := s.was.counterpart(i)
		if i.Verb == lakeschema.Waive {
			if old == nil || i.Until.After(old.Until) {
				s.override(finding("waiver-added", i.Pos, i.Path, "a waiver lets %s change despite %s, until %s: %s", i.Path, i.Consumer, day(i.Until), i.Reason),
					i.Consumer, s.ownerOf(i.Consumer))
			}
			continue
		}
		for _, name := range i.Ready {
			if s.fresh(i) || !slices.ContainsFunc(old.Ready, func(known string) bool { return strings.EqualFold(known, name) }) {
				s.override(finding("ready-added", i.Pos, i.Path, "%s is said to be ready for the intent to %s %s", name, i.Verb, i.Path), name, s.ownerOf(name))
			}
		}
	}
}

// judgeNewUses fails a consumer that begins to read what the base has deprecated. A source that is
// only added to the config shows uses that were there before.
func (s *subject) judgeNewUses() {
	if s.after == nil || s.was == nil || s.is == nil {
		return
	}
	known := byConsumer(s.before.Uses)
	for _, old := range s.before.Uses {
		name, _ := s.base.repo.Rel(old.Pos.File)
		if moved := s.base.changes.Moved[name]; moved != "" {
			known["\x00"+moved] = append(known["\x00"+moved], old)
		}
	}
	for _, use := range s.after.Uses {
		name, _ := s.base.repo.Rel(use.Pos.File)
		earlier := known[consumerKey(use)]
		if len(earlier) == 0 && strings.HasSuffix("/"+name, "/"+use.Consumer) { // a consumer that is named after its file
			earlier = known["\x00"+name]
		}
		if use.Access == lineage.Writes || !s.base.brings(name) {
			continue
		}
		if c := s.is.contract(); s.is.status() != lakeschema.Active && s.was.status() != lakeschema.Active && len(earlier) == 0 {
			s.report(withFix(finding("deprecated-use", use.Pos, nil, "%s begins to use %s, which is deprecated", use.Consumer, s.out.Name),
				"Use its replacement: %s.", cmp.Or(c.Deprecation.Replacement, "none")))
			continue
		}
		for _, i := range s.was.intents {
			path, instead := deprecatedField(s.was, i)
			if path != nil && s.is.schema.Field(path) == nil && use.Names(path) && !slices.ContainsFunc(earlier, func(old lineage.Use) bool { return old.Names(path) }) {
				f := finding("deprecated-use", use.Pos, path, "%s begins to read %s, which is deprecated", use.Consumer, path)
				if f.Fix = "Do without it: the field is to be dropped."; instead != "" {
					f.Fix = "Read " + instead + "."
				}
				s.report(f)
			}
		}
	}
}

// deprecatedField returns the field that an intent has deprecated, if any, and what to read instead.
func deprecatedField(v *side, i lakeschema.Intent) (path lakeschema.Path, instead string) {
	switch {
	case !deprecates(v, i, lakeschema.Cutover):
	case i.Verb == lakeschema.Retire:
		return i.Path, i.Replacement
	case i.To != "" && v.schema.Field(i.Path) == nil:
		return i.Path, i.Path.Parent().Child(i.To).String()
	case i.Verb == lakeschema.Convert && i.To == "":
		if old := i.Path.Parent().Child(i.Path.Last() + "_old"); v.schema.Field(old) == nil {
			return old, i.Path.String()
		}
	}
	return nil, ""
}
