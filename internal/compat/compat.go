// Package compat holds a schema to its earlier versions, under the modes that schema registries
// have. BACKWARD: the new schema reads old data. FORWARD: old readers read new data.
package compat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lakeplan/internal/numbering"
	"lakeplan/lakeschema"
	"lakeplan/planner"
)

// Modes are all the modes.
var Modes = []string{"BACKWARD", "FORWARD", "FULL", "BACKWARD_TRANSITIVE", "FORWARD_TRANSITIVE", "FULL_TRANSITIVE", "NONE"}

// Transitive reports whether a mode looks at all earlier versions.
func Transitive(mode string) bool { return strings.HasSuffix(mode, "_TRANSITIVE") }

// Version is one schema that a table has had.
type Version struct {
	// Label names it in a sentence, as "version 1.2.0".
	Label  string
	Fields []lakeschema.Field
	Origin lakeschema.Origin
	// Renames are the intents that have renamed its fields since, oldest first. Field ids make them needless.
	Renames []lakeschema.Intent
}

// History returns a table's schema and the earlier ones that it remembers, newest first.
func History(t *lakeschema.Table) []Version {
	versions := []Version{{Label: "the current schema", Fields: t.Fields, Origin: t.Origin}}
	if t.Contract != nil && t.Contract.Version != "" {
		versions[0].Label = "version " + t.Contract.Version
	}
	for _, schema := range slices.Backward(t.History.Schemas) {
		versions = append(versions, Version{Label: fmt.Sprintf("schema %d", schema.ID), Fields: schema.Fields})
	}
	return versions
}

// Check returns what the desired schema of req breaks, each fault once, for the newest version that
// shows it. versions are newest first, and only a transitive mode looks past the first. req.Current
// gives the table's capabilities, and the present name of each field id.
func Check(mode string, req planner.Request, versions []Version) []lakeschema.Finding {
	if mode == "" || req.Current == nil || len(versions) == 0 {
		return nil
	}
	if mode == "NONE" {
		severity := cmp.Or(req.Policy.Severities["compatibility-none"], lakeschema.Warning)
		if severity == planner.Off {
			return nil
		}
		return []lakeschema.Finding{{Rule: "compatibility-none", Severity: severity, Path: lakeschema.Path{}, Pos: req.Desired.Pos,
			Message: "the compatibility mode is NONE, so nothing holds this schema to its earlier versions", Fix: "Choose BACKWARD, FORWARD or FULL."}}
	}
	if !Transitive(mode) {
		versions = versions[:1]
	}
	c := checker{Request: req, mode: mode, seen: map[string]bool{}, names: map[int]string{}, newNames: map[string][]string{}}
	for _, i := range req.Intents {
		if i.Verb == lakeschema.Rename {
			c.newNames[i.Path.Key()] = append(c.newNames[i.Path.Key()], i.To)
		}
	}
	for _, f := range lakeschema.Walk(req.Current.Fields) {
		c.names[f.ID] = f.Name
	}
	for _, c.version = range versions {
		c.judge(!strings.HasPrefix(mode, "FORWARD"), !strings.HasPrefix(mode, "BACKWARD"))
	}
	slices.SortStableFunc(c.findings, func(a, b lakeschema.Finding) int { return cmp.Compare(a.Severity, b.Severity) }) // errors first
	return c.findings
}

// judge goes by the language's own rules where both versions are in one that has them, so that the
// verdict is a schema registry's. Otherwise it goes by the table's.
func (c *checker) judge(backward, forward bool) {
	was, now := c.version.Origin, c.Desired.Origin
	if now.Resolver != nil && was.Resolver != nil && now.Language == was.Language {
		if backward {
			c.resolve(oldData, now.Resolver.Mismatches(was.Resolver), func(m lakeschema.Mismatch) lakeschema.Position { return m.ReaderPos })
		}
		if forward {
			c.resolve(oldReaders, was.Resolver.Mismatches(now.Resolver), func(m lakeschema.Mismatch) lakeschema.Position { return m.WriterPos })
		}
		return
	}
	fields, _ := numbering.Trace(now, c.Desired.Fields, was, c.version.Fields)
	if backward {
		c.backward(nil, nil, c.version.Fields, fields)
	}
	if forward {
		c.forward(nil, c.version.Fields, fields, c.Desired.Pos)
	}
}

// resolve reports mismatches. here gives the place of one in the desired schema.
func (c *checker) resolve(who string, found []lakeschema.Mismatch, here func(lakeschema.Mismatch) lakeschema.Position) {
	for _, m := range found {
		path, pos := append(lakeschema.Path{}, m.Path...), cmp.Or(here(m), c.Desired.Pos)
		if !m.Silent {
			c.fail(who, path, pos, m.Why, m.Fix)
			continue
		}
		severity := cmp.Or(c.Policy.Severities["compatibility-misread"], lakeschema.Warning)
		if key := "misread" + path.Key(); !c.seen[key] && severity != planner.Off {
			c.seen[key] = true
			c.findings = append(c.findings, lakeschema.Finding{Rule: "compatibility-misread", Severity: severity, Path: path, Pos: pos,
				Message: fmt.Sprintf("between %s and this one, %s %s", c.version.Label, path, m.Why), Fix: m.Fix})
		}
	}
}

type checker struct {
	planner.Request
	mode    string
	version Version
	// names gives the present name of each field id.
	names map[int]string
	// newNames are those that the intents give, by the key of their path.
	newNames map[string][]string
	seen     map[string]bool
	findings []lakeschema.Finding
}

const (
	oldData    = "old data written with %s cannot be read"
	oldReaders = "old readers of %s fail"
)

func (c *checker) fail(who string, path lakeschema.Path, pos lakeschema.Position, why, fix string) {
	if key := who + path.Key(); !c.seen[key] {
		c.seen[key] = true
		c.findings = append(c.findings, lakeschema.Finding{Rule: "compatibility", Severity: lakeschema.Error, Path: path, Pos: pos,
			Message: fmt.Sprintf("not %s compatible: "+who+", because %s %s", c.mode, c.version.Label, cmp.Or(path.String(), "the row"), why), Fix: fix})
	}
}

const addInstead = "Keep the field as it was, and add an optional one with the new name or type."

// backward pairs fields as the table does when it reads old files: by id where it has them.
func (c *checker) backward(was, parent lakeschema.Path, old, next []lakeschema.Field) {
	for i, o := range c.origins(was, parent, old, next) {
		f, path := &next[i], parent.Child(next[i].Name)
		switch {
		case o == nil:
			if f.Null == lakeschema.Required && f.Default == "" && f.InitialDefault == "" {
				c.fail(oldData, path, f.Pos, "is required, and that data does not have it", "Make it optional.")
			}
		case !lakeschema.SameName(o.Name, f.Name) && !c.Current.Can.FieldIDs:
			c.fail(oldData, path, f.Pos, fmt.Sprintf("is called %s there, and files are read by name", lakeschema.Path{o.Name}), addInstead)
		case !c.reads(o.Type, f.Type, true):
			c.fail(oldData, path, f.Pos, fmt.Sprintf("is %s there, which does not widen to %s", o.Type, f.Type), addInstead)
		case f.Null == lakeschema.Required && o.Null != lakeschema.Required:
			c.fail(oldData, path, f.Pos, "is required, and may be NULL there", "Keep it optional, with a not_null quality rule.")
		default:
			c.backward(was.Child(o.Name), path, o.Type.Fields, f.Type.Fields)
		}
	}
}

// forward pairs fields as an old reader does: by name.
func (c *checker) forward(parent lakeschema.Path, old, next []lakeschema.Field, parentPos lakeschema.Position) {
	if len(old) == 0 {
		return
	}
	now := index(next)
	for i := range old {
		o, path := &old[i], parent.Child(old[i].Name)
		f, renamed := now.named(o.Name), c.renamed(parent, parent, o, now)
		if o.ID != 0 && c.Current.Live {
			renamed = append(renamed, now.byName[lakeschema.FoldName(c.names[o.ID])]...)
		}
		switch {
		case f == nil && len(renamed) > 0:
			f = &next[slices.Min(renamed)]
			c.fail(oldReaders, path, f.Pos, fmt.Sprintf("is now called %s", lakeschema.Path{f.Name}), addInstead)
		case f == nil:
			if o.Null == lakeschema.Required && o.Default == "" {
				c.fail(oldReaders, path, parentPos, "is required by them, and is gone", "Keep the field.")
			}
		case !c.reads(f.Type, o.Type, false):
			c.fail(oldReaders, path, f.Pos, fmt.Sprintf("is %s for them, and now holds %s", o.Type, f.Type), addInstead)
		case o.Null == lakeschema.Required && f.Null == lakeschema.Optional:
			c.fail(oldReaders, path, f.Pos, "is required by them, and may now be NULL", "Keep it required.")
		default:
			c.forward(path, o.Type.Fields, f.Type.Fields, f.Pos)
		}
	}
}

// reads reports whether values written as one type can be read as another, children apart.
func (c *checker) reads(written, read lakeschema.Type, writtenIsOld bool) bool {
	if written.Nested() || read.Nested() {
		return written.Kind == read.Kind
	}
	can, old, next := c.Current.Can, written, read
	if !writtenIsOld {
		old, next = read, written
	}
	stored := func(t lakeschema.Type) lakeschema.Type {
		if kept, err := can.Store(t); err == nil {
			return kept
		}
		return t
	}
	return stored(old).Equal(stored(next)) || can.Spells(stored(old), next, c.Desired.Dialect) || can.Widens(stored(written), stored(read))
}
