package project

import (
	"io"
	"path/filepath"
	"slices"

	"lakeplan/internal/config"
	"lakeplan/lakeschema/source"
)

func settingsOf(c *config.Config) source.Settings {
	return source.Settings{Storage: c.Storage, Catalogs: definitions(c.Catalogs), Registries: definitions(c.Registries), Dir: filepath.Dir(c.File)}
}

func definitions(named map[string]config.Properties) map[string]source.Definition {
	all := make(map[string]source.Definition, len(named))
	for name, properties := range named {
		all[name] = properties
	}
	return all
}

// Closers are what a command has opened.
type Closers []io.Closer

// Track returns opts such that the services which they connect to are added to all.
func (all *Closers) Track(opts Options) Options {
	connect := opts.Connect
	opts.Connect = func(settings source.Settings) source.Options {
		access := connect(settings)
		for _, service := range access.Services {
			if closer, ok := service.(io.Closer); ok {
				*all = append(*all, closer)
			}
		}
		return access
	}
	return opts
}

// Close closes them, the last first.
func (all *Closers) Close() {
	for _, closer := range slices.Backward(*all) {
		_ = closer.Close() // all that was done is committed
	}
}
