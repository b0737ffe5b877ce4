package project

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"lakeplan/internal/config"
	"lakeplan/internal/tablename"
	"lakeplan/lakeschema"
	"lakeplan/lineage"
	"lakeplan/lineage/sources"
)

// LoadLineage reads every lineage source once, and gives each of the loaded tables its Usage. That is
// the same whichever of the config's other tables are among them.
func (p *Project) LoadLineage(ctx context.Context, tables []*Table) error {
	var targets []lineage.Target
	for _, t := range tables {
		target := t.target()
		if len(tables) > 1 {
			target = t.neighbour()
		}
		targets = append(targets, target)
	}
	others, isNamesake := p.neighbours(tables)
	unread := make([]bool, len(others))
	for i, entry := range others {
		read := func() lineage.Target {
			target := p.TargetOf(ctx, entry)
			unread[i] = target.Fields == nil
			return target
		}
		target := lineage.Target{Name: entry.SQLName, Aliases: entry.Aliases}
		if isNamesake(entry) { // it may go by further names, which only reading it shows
			target = read()
			read = func() lineage.Target { return target }
		}
		target.Neighbour = func() ([]lakeschema.Field, [][]lakeschema.Field) {
			t := read()
			return t.Fields, t.Versions
		}
		targets = append(targets, target)
	}
	engine, _, _ := strings.Cut(strings.ToLower(cmp.Or(p.opts.Engine, p.Config.Engine)), "@")
	usages, err := sources.Load(ctx, slices.Concat(p.Config.Lineage, p.opts.Lineage), targets,
		sources.Options{Now: p.opts.Now, Window: p.Config.Policy.LineageWindow, Dialect: engine, Catalogs: p.Catalogs()})
	if err != nil {
		return p.Config.Cite(err)
	}
	for i, t := range tables {
		t.Request.Usage = usages[i]
	}
	for i, entry := range others {
		if unread[i] {
			tables[0].note("%s cannot be read, so SQL that also uses it is resolved without its schema", entry.SQLName)
		}
	}
	return nil
}

// neighbours returns the config's entries besides tables, and a test for those whose names end as one of
// theirs. A table that the config does not list may be a copy of one that it does, and so has only
// those namesakes, which show that a short name is in doubt.
func (p *Project) neighbours(tables []*Table) (others []*config.Table, isNamesake func(*config.Table) bool) {
	names, endings := map[string]bool{}, map[string]bool{}
	for _, t := range tables {
		names[tablename.Split(t.Name).Key()], endings[lastName(t.Name)] = true, true
	}
	isNamesake = func(entry *config.Table) bool { return endings[lastName(entry.SQLName)] }
	for i, entry := range p.Config.Tables {
		if !names[tablename.Split(entry.SQLName).Key()] {
			others = append(others, &p.Config.Tables[i])
		}
	}
	if len(others)+len(names) > len(p.Config.Tables) {
		others = slices.DeleteFunc(others, func(entry *config.Table) bool { return !isNamesake(entry) })
	}
	return others, isNamesake
}

// TargetOf reads a config's table, whatever the options say, and describes it to lineage. One that
// cannot be read has only its names, and one that is not there has no present fields.
func (p *Project) TargetOf(ctx context.Context, entry *config.Table) lineage.Target {
	plain := &Project{Config: p.Config, opts: Options{Now: p.opts.Now}, access: p.access}
	t := plain.table(entry)
	err := t.Load(ctx)
	target := t.neighbour()
	if err != nil {
		target.Fields, target.Versions = nil, nil
	}
	return target
}

// neighbour describes the table as it counts beside others. If it is not there, its location may be
// wrong, and so its desired schema must draw no name away from them.
func (t *Table) neighbour() lineage.Target {
	target := t.target()
	if t.Request.Current == nil && target.Fields != nil {
		target.Fields, target.Versions = nil, append(target.Versions, target.Fields)
	}
	return target
}

func (t *Table) target() lineage.Target {
	target := lineage.TargetOf(t.Request.Current, t.Request.Desired)
	target.Name = t.Name
	target.Aliases = append(target.Aliases, t.Settings.Aliases...)
	target.Complete, target.Window = t.Settings.LineageComplete, t.Settings.Policy.LineageWindow
	return target
}
