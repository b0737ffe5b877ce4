package catalog

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"

	"lakeplan/internal/input"
	"lakeplan/internal/lakepath"
	"lakeplan/lakeschema/store/cloud"
)

// files reaches the files of one catalog's tables.
type files struct {
	// store is shared with the catalog's own properties on top.
	shared, store *cloud.Store
	// properties are those of store.
	properties map[string]string
}

func newFiles(storage func() (map[string]string, error), catalog map[string]string, hidden *secrets) (f files, err error) {
	var shared map[string]string
	if storage != nil {
		if shared, err = storage(); err != nil {
			return f, err
		}
	}
	hidden.addProperties(shared)
	f.shared, f.properties = cloud.New(shared), storageProperties(shared)
	f.store = f.shared.With(storageProperties(catalog))
	// A session token belongs to its key, and must not outlast it.
	if catalog["s3.access-key-id"] != "" {
		f.properties["s3.session-token"] = ""
	}
	maps.Copy(f.properties, storageProperties(catalog))
	return f, nil
}

// storageProperties picks those of a catalog's properties that concern a store.
func storageProperties(all map[string]string) map[string]string {
	picked := map[string]string{}
	for key, value := range all {
		if family, _, _ := strings.Cut(key, "."); slices.Contains([]string{"s3", "client", "gcs", "adls"}, family) {
			picked[key] = value
		}
	}
	return picked
}

// clientProperties are those for iceberg-go, which reaches the files by itself.
func (c *catalog) clientProperties() iceberg.Properties {
	properties := iceberg.Properties{}
	maps.Copy(properties, c.properties)
	maps.Copy(properties, c.files.properties)
	for _, name := range []string{"region", "access-key-id", "secret-access-key", "session-token"} {
		if _, set := properties["s3."+name]; !set {
			properties["s3."+name] = properties["client."+name]
		}
	}
	maps.DeleteFunc(properties, func(key, value string) bool { return value == "" })
	return properties
}

// viewMetadata returns the JSON in an Iceberg view's metadata file, which is zipped by default.
func (f files) viewMetadata(ctx context.Context, location string) (string, error) {
	file, err := f.store.Open(ctx, lakepath.AsPath(location))
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := input.ReadAll(location, file)
	if err == nil {
		data, err = input.Gunzip(location, data)
	}
	if err != nil {
		return "", err
	}
	return input.Decode(location, data)
}
