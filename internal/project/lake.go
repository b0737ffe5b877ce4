package project

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"lakeplan/internal/config"
	"lakeplan/internal/lakepath"
)

// Lake is what a command on many tables covers. None of it has been read.
type Lake struct {
	// Tables are those of the config, or those that the options choose.
	Tables []*Table
	// Others are the tables in the warehouses that the config does not list, and the folders and
	// patterns that could not be searched.
	Others []Found
	// Partial is set if the options choose among the tables.
	Partial bool
}

// Lake returns the tables that the options mean. Unless they choose some, those include whatever is
// in the config's warehouses, and in those given. A name that is a pattern of locations is a warehouse
// to which the lake is confined.
func (p *Project) Lake(ctx context.Context, warehouses []string) (lake Lake, err error) {
	lake.Partial = len(p.opts.Names) > 0 || p.opts.Table != "" || p.opts.From != "" || p.opts.To != ""
	patterns := slices.Concat(p.Config.Warehouses, warehouses)
	switch {
	case lake.Partial && len(warehouses) > 0:
		return lake, errors.New("--warehouse covers whole folders, and tables are named too; give one or the other")
	case !lake.Partial && len(patterns) == 0 && p.Config.File == "":
		return lake, errors.New("no " + config.DefaultFile + " is found; name a folder of tables with --warehouse or a config with -c, or write one with `lakeplan init`")
	case p.opts.From == "" && p.opts.To == "" && slices.ContainsFunc(p.opts.Names, isWarehouse):
		return p.confinedLake(ctx)
	case lake.Partial || len(p.Config.Tables) > 0 || len(patterns) == 0:
		if lake.Tables, err = p.Tables(); err != nil || lake.Partial || len(patterns) == 0 {
			return lake, err
		}
	}
	lake.Others = p.others(ctx, patterns)
	return lake, ctx.Err()
}

func isWarehouse(name string) bool {
	return IsPattern(name) && (Remote(name) || strings.Contains(filepath.ToSlash(name), "/"))
}

func (p *Project) confinedLake(ctx context.Context) (lake Lake, err error) {
	listed := *p
	// A warehouse need not have any of the config's tables.
	listed.opts.Names = slices.DeleteFunc(slices.Clone(p.opts.Names), func(name string) bool { return isWarehouse(name) && p.matching(name) == nil })
	if len(listed.opts.Names) > 0 || p.opts.Table != "" {
		if lake.Tables, err = listed.Tables(); err != nil {
			return lake, err
		}
	}
	lake.Partial = true
	lake.Others = p.others(ctx, slices.DeleteFunc(slices.Clone(p.opts.Names), func(name string) bool { return !isWarehouse(name) }))
	return lake, ctx.Err()
}

func (p *Project) others(ctx context.Context, patterns []string) []Found {
	listed := make(map[string]bool, len(p.Config.Tables))
	for i := range p.Config.Tables {
		if from := p.Config.Tables[i].From; from != "" {
			listed[Home(from)] = true
		}
	}
	var others []Found
	for _, pattern := range patterns {
		found, err := p.discover(ctx, pattern, func(location string) bool { return listed[Home(location)] })
		if others = append(others, found...); err != nil {
			others = append(others, Found{Location: lakepath.Redact(pattern), Name: lakepath.Redact(pattern), Err: err})
		}
	}
	if len(others) == 0 {
		return nil
	}
	// Links give one folder several paths.
	taken, seen := make(map[string]bool, len(listed)), map[string]bool{}
	for dir := range listed {
		taken[realPath(dir)] = true
	}
	return slices.DeleteFunc(others, func(f Found) bool {
		dir := realPath(placeOf(f.Location))
		twice := seen[dir]
		seen[dir] = true
		for parent, _ := lakepath.Split(dir); !taken[dir] && dir != parent; parent, _ = lakepath.Split(dir) {
			dir = parent
		}
		return twice || taken[dir] && f.Err == nil
	})
}
