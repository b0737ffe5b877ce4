package check

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lakeplan/internal/clash"
	"lakeplan/internal/input"
	"lakeplan/internal/lineagepath"
	"lakeplan/lakeschema"
	"lakeplan/lineage"
)

func consumerKey(use lineage.Use) string { return strings.ToLower(use.Consumer) }

func byConsumer(uses []lineage.Use) map[string][]lineage.Use {
	grouped := map[string][]lineage.Use{}
	for _, use := range uses {
		grouped[consumerKey(use)] = append(grouped[consumerKey(use)], use)
	}
	return grouped
}

// keeps reports whether a use holds back every gate that old did.
func keeps(use, old lineage.Use) bool {
	if old.Streaming && !use.Streaming || old.Positional && !use.Positional {
		return false
	}
	if old.Names(old.Path) {
		return use.Access == old.Access && use.Names(old.Path) && use.Path.Equal(old.Path) && (old.Shallow || !use.Shallow)
	}
	return old.Path.Within(use.Path) && (old.Shallow || !use.Shallow)
}

// judgeLostUses asks of each use that only the base has whether its consumer was fixed, or only
// taken out of sight.
func (s *subject) judgeLostUses(m *mirror, target lineage.Target) {
	if s.was == nil {
		return
	}
	now, fates := byConsumer(s.after.Uses), map[string]fate{}
	for _, old := range s.before.Uses {
		uses := now[consumerKey(old)]
		if len(uses) > 0 && old.Owner != "" && !slices.ContainsFunc(uses, func(use lineage.Use) bool { return strings.EqualFold(use.Owner, old.Owner) }) {
			s.override(finding("consumer-removed", uses[0].Pos, nil, "the owner of %s changes from %s to %s", old.Consumer, old.Owner, cmp.Or(uses[0].Owner, "nobody")), old.Consumer, old.Owner)
		}
		if slices.ContainsFunc(uses, func(use lineage.Use) bool { return keeps(use, old) }) {
			continue
		}
		f, known := fates[old.Pos.File]
		if !known {
			f = s.fateOf(m, old.Pos.File, target)
			fates[old.Pos.File] = f
		}
		if f.hidden == "" && slices.ContainsFunc(f.alone, func(use lineage.Use) bool { return keeps(use, old) }) {
			f.hidden = old.Pos.File + " still has the use, and another file hides it"
		}
		pos := lakeschema.Position{File: cmp.Or(s.head.File, s.pos().File)}
		if len(uses) > 0 {
			pos = uses[0].Pos
		} else if !s.lacks(old.Pos.File) {
			pos = lakeschema.Position{File: old.Pos.File}
		}
		switch {
		case f.declared && len(uses) == 0:
			s.override(finding("consumer-removed", pos, nil, "the declared consumer %s is removed", old.Consumer), old.Consumer, old.Owner)
		case f.declared:
			s.override(finding("consumer-removed", pos, old.Path, "the declared consumer %s is narrowed: it %s", old.Consumer, spellUse(old)), old.Consumer, old.Owner)
		case f.hidden != "":
			s.hidden = append(s.hidden, old)
			// One that may still use the field needs `ready` anyway.
			if !slices.ContainsFunc(uses, func(use lineage.Use) bool { return old.Path.Within(use.Path) && use.Access == lineage.Possible }) {
				s.override(finding("lineage-hidden", pos, nil, "%s still counts as a consumer: %s", old.Consumer, f.hidden), old.Consumer, old.Owner)
			}
		case f.deleted && s.migrates(old.Path):
			s.override(finding("consumer-removed", pos, nil, "the consumer %s is deleted", old.Consumer), old.Consumer, old.Owner)
		}
	}
}

// migrates reports whether any intent is about the field at path.
func (s *subject) migrates(path lakeschema.Path) bool {
	return s.is == nil || slices.ContainsFunc(s.is.intents, func(i lakeschema.Intent) bool { return i.Path.Overlaps(path) })
}

func spellUse(use lineage.Use) string {
	text := map[lineage.Access]string{lineage.Reads: "read ", lineage.Writes: "wrote ", lineage.Possible: "could use "}[use.Access] + cmp.Or(use.Path.String(), "any field")
	if use.Streaming {
		text += " as a stream"
	}
	if use.Positional {
		text += " by position"
	}
	return text
}

// fate is what became of a lineage file that shows fewer uses than at the base. For a fix, nothing is set but alone.
type fate struct {
	declared, deleted bool
	// alone are the uses that the file, if it has not moved, shows when it is read by itself.
	alone []lineage.Use
	// hidden says why its uses still count.
	hidden string
}

func (s *subject) fateOf(m *mirror, file string, target lineage.Target) fate {
	if c := s.was.contract(); c != nil && len(c.Consumers) > 0 && c.Consumers[0].Pos.File == file {
		return fate{declared: true}
	}
	record := fate{hidden: "the base has a record of its use in " + file}
	if s.outside(file) || s.permit(file, m.copyOf(file)) != nil { // a dbt manifest may name any path
		return record
	}
	was := s.evidenceOf(m.copyOf(file), target)
	// A file that only names the table has no kind. Most may be logs, but not those that people write.
	mentions := was.Kind == "" && (isWritten(file) || filepath.Ext(file) == ".tf")
	switch {
	case was.Kind == "consumers":
		return fate{declared: true}
	case mentions, slices.Contains([]string{"sql", "code", "dbt", "iceberg-view"}, was.Kind):
	default:
		// What has run is not undone by deleting its record.
		return record
	}
	repo := s.base.repo
	name, _ := repo.Rel(file)
	now := file
	if moved := s.base.changes.Moved[name]; moved != "" {
		now = repo.File(moved)
	}
	if s.strays(now) {
		return fate{hidden: now + " has become a link"}
	}
	old, _ := input.ReadBytes(m.copyOf(file))
	info, err := os.Lstat(now)
	switch {
	case err != nil && (mentions || was.Kind == "sql" || was.Kind == "code"):
		return fate{deleted: true}
	case err != nil:
		return fate{hidden: file + " is deleted"}
	case now != file && (!s.inSight(now) || filepath.Ext(now) != filepath.Ext(file)):
		return fate{hidden: file + " has moved to " + now + ", where lineage does not look"}
	case info.Mode()&os.ModeSymlink != 0 && s.base.changes.Paths[name]:
		return fate{hidden: now + " has become a link"}
	}
	data, _ := input.ReadBytes(now)
	mark := []byte(lakeschema.OwnSQL)
	is := s.evidenceOf(now, target)
	switch {
	case bytes.Count(data, mark) > bytes.Count(old, mark):
		return fate{hidden: now + " has gained the mark of lakeplan's own SQL"}
	case mentions && now == file && holdsWord([]byte(clash.Look(string(data))), []byte(ending(target.Name))):
		return fate{hidden: now + " still names the table, and is no longer searched"}
	case is.Kind != was.Kind || is.NotUnderstood > was.NotUnderstood || is.doubts > was.doubts:
		return fate{hidden: now + " can no longer be understood"}
	}
	if now != file {
		return fate{} // it is there under its new name
	}
	return fate{alone: is.uses}
}

// inSight reports whether lineage reads a file of the work tree.
func (s *subject) inSight(file string) bool {
	name, _ := s.base.repo.Rel(file)
	return slices.ContainsFunc(slices.Concat(s.head.Lineage, s.Lineage), func(root string) bool {
		outer, inside := s.base.repo.Rel(root)
		return inside && lineagepath.Reaches(outer, name)
	})
}

// evidence is what one file shows. It has no Kind if it is no lineage.
type evidence struct {
	lineage.Evidence
	uses []lineage.Use
	// doubts counts its possible uses.
	doubts int
}

func (s *subject) evidenceOf(file string, target lineage.Target) (e evidence) {
	usage, err := s.usageIn([]string{file}, target)
	if err != nil || len(usage.Evidence) == 0 {
		return e
	}
	e.Evidence, e.uses = usage.Evidence[0], usage.Uses
	for _, use := range usage.Uses {
		if use.Access == lineage.Possible {
			e.doubts++
		}
	}
	return e
}
