package source

import "lakeplan/lakeschema"

// Settings say how to reach what is not on this machine, as a lakeplan.yaml does. Package connect
// makes the Store and Services of them.
type Settings struct {
	// Storage is for object stores. It may be nil.
	Storage              Definition
	Catalogs, Registries map[string]Definition
	// Dir is the base of the relative paths in them.
	Dir string
}

// A Definition gives the properties of a store, a catalog or a registry.
type Definition interface {
	// Resolve is called when they are first needed, so that a secret is demanded only then.
	Resolve() (map[string]string, error)
	// Position is where a property is written, or else the definition.
	Position(key string) lakeschema.Position
}
