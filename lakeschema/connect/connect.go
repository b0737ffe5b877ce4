// Package connect reaches object stores, catalogs and schema registries as the lakeplan command does.
// It stands apart so that a program which reads only local files does not link their clients.
package connect

import (
	"maps"
	"slices"
	"sync"

	"lakeplan/internal/catalog"
	"lakeplan/internal/lakepath"
	"lakeplan/internal/lazystore"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/registry"
	"lakeplan/lakeschema/source"
	"lakeplan/lakeschema/store"
	"lakeplan/lakeschema/store/cloud"
)

// All returns options with a Store and Services, and suits lakeplan.Options.Connect. Each reads its
// variables, and reaches its server, only when a location needs it. A service that is an io.Closer is
// to be closed.
func All(settings source.Settings) source.Options {
	storage := sync.OnceValues(func() (map[string]string, error) { return checked(settings.Storage) })
	objects := sync.OnceValues(func() (store.Store, error) {
		properties, err := storage()
		return cloud.New(properties), err
	})
	return source.Options{
		Store: lazystore.New(func(string) (store.Store, error) { return objects() }),
		Services: map[string]source.Service{
			registry.Scheme: registry.New(settings.Registries, settings.Dir),
			lakepath.CatalogScheme: catalog.New(catalog.Options{
				Names: slices.Sorted(maps.Keys(settings.Catalogs)), Storage: storage, Dir: settings.Dir,
				Definitions: func(name string) (map[string]string, error) {
					if definition, defined := settings.Catalogs[name]; defined {
						return definition.Resolve()
					}
					return nil, nil
				},
			}),
		},
	}
}

// checked returns the properties of the object stores, or an error at the first that is wrong.
func checked(storage source.Definition) (map[string]string, error) {
	if storage == nil {
		return nil, nil
	}
	properties, err := storage.Resolve()
	if err != nil {
		return nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		if err := cloud.Check(map[string]string{key: properties[key]}); err != nil {
			return nil, &lakeschema.InputError{Pos: storage.Position(key), Problem: err.Error()}
		}
	}
	return properties, nil
}
