package drift

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"lakeplan/internal/format/iceberg"
	"lakeplan/internal/history"
	"lakeplan/internal/known"
	"lakeplan/internal/lakepath"
	"lakeplan/internal/project"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/source"
)

// History reads the past of the tables that the options mean. With patterns it keeps only the fields
// that match. Desired schemas play no part, so one that is broken hides no table from an audit.
func History(ctx context.Context, opts Options, patterns []string) (*history.Search, error) {
	p, err := project.Open(opts.Options)
	if err != nil {
		return nil, err
	}
	lake, err := lakeOf(ctx, p, opts.Warehouses)
	if err != nil {
		return nil, err
	}
	places := lake.Others
	for _, t := range lake.Tables {
		places = append(places, project.Found{Name: t.Name, Location: t.Settings.From, Err: t.Locate()})
	}
	pattern := history.NewPattern(patterns...)
	found := make([]*history.Table, len(places))
	err = project.Sweep(ctx, len(places), project.Workers(lake.Tables, lake.Others...), func(i int) (err error) {
		if err = places[i].Err; err == nil && len(patterns) == 0 {
			found[i], err = readHistory(ctx, p, places[i], true)
		} else if err == nil {
			found[i], err = searchHistory(ctx, p, places[i], pattern)
		}
		return err
	}, func(i int, err error) {
		if place := places[i]; err != nil {
			place.Location = lakepath.Redact(place.Location)
			found[i] = &history.Table{Name: cmp.Or(place.Name, place.Location), Location: place.Location, Error: err.Error(), Fields: []*history.Field{}}
		} else if found[i] != nil {
			found[i].Release()
		}
		if opts.Progress != nil {
			opts.Progress("Reading tables", len(places))
		}
	})
	if err != nil {
		return nil, err
	}
	search := &history.Search{Patterns: patterns, Tables: slices.DeleteFunc(found, func(t *history.Table) bool { return t == nil })}
	search.Searched = len(places) - search.Unread()
	for _, f := range lake.Others {
		if f.Err != nil {
			search.Unsearched++
		}
	}
	slices.SortStableFunc(search.Tables, func(a, b *history.Table) int { return strings.Compare(a.Name, b.Name) })
	return search, nil
}

// searchHistory returns nil for a table that certainly never had such a field. Older metadata is read
// only to date a match, or where a first reading can miss a field.
func searchHistory(ctx context.Context, p *project.Project, place project.Found, pattern history.Pattern) (*history.Table, error) {
	h, err := readHistory(ctx, p, place, false)
	if err != nil {
		return nil, err
	}
	matched := h.Keep(pattern.Matches)
	// Iceberg's newest metadata has all the schemas that it keeps.
	if h.Format != "" && !known.FormatNamed(h.Format).Plain && (matched || h.Format != iceberg.Format) {
		if h, err = readHistory(ctx, p, place, true); err != nil {
			return nil, err
		}
		matched = h.Keep(pattern.Matches)
	}
	if !matched && !h.Forgetful {
		return nil, nil
	}
	return h, nil
}

// staleRules are those of the findings which say that the table may have a newer schema than was read.
var staleRules = []string{"catalog-managed", "commits-lost", "delta-log-translated", "hudi-timeline-translated"}

func readHistory(ctx context.Context, p *project.Project, place project.Found, dates bool) (*history.Table, error) {
	t, err := source.Open(ctx, place.Location, p.Source(source.Options{Past: true, Dates: dates}))
	if errors.Is(err, errors.ErrUnsupported) && place.Name != "" {
		return &history.Table{Name: place.Name, Location: place.Location, Forgetful: true, Notes: []string{err.Error()}, Fields: []*history.Field{}}, nil
	}
	if err != nil {
		return nil, err
	}
	if !t.Live {
		return nil, &lakeschema.InputError{Pos: t.Pos, Problem: "a schema file has no history", Remedy: "name the table's folder, or see git log"}
	}
	h := history.Of(t)
	h.Name, h.Location = cmp.Or(place.Name, t.Name, place.Location), place.Location
	if note := outdated(ctx, p, place.Location, t); note != "" {
		h.Forgetful, h.Notes = true, append(h.Notes, note)
	}
	for _, f := range t.Findings {
		if f.Severity != lakeschema.Info {
			h.Notes = append(h.Notes, f.Message)
		}
		h.Forgetful = h.Forgetful || slices.Contains(staleRules, f.Rule)
	}
	return h, nil
}
