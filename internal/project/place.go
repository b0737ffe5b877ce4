package project

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"lakeplan/internal/format/iceberg"
	"lakeplan/internal/lakepath"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/catalog/directory"
	"lakeplan/lakeschema/registry"
)

// Remote reports whether a location is a URL, or a name in a catalog or a registry.
func Remote(location string) bool {
	return lakepath.Remote(location) || lakepath.InCatalog(location) || registry.Is(location)
}

// IsPattern reports whether a location may stand for several tables.
func IsPattern(location string) bool {
	if l, err := directory.Parse(location); err == nil {
		return l.IsPattern()
	}
	return lakepath.Wild(lakepath.Redact(location)) && !exists(location)
}

// placeOf spells a location so that it does not depend on the working folder, on quotes or on
// Hadoop's names for S3.
func placeOf(location string) string {
	if l, err := directory.Parse(location); err == nil {
		return l.String()
	}
	if Remote(location) {
		if scheme, rest, _ := strings.Cut(location, "://"); scheme == "s3a" || scheme == "s3n" {
			location = "s3://" + rest
		}
		return strings.TrimRight(location, "/")
	}
	abs, err := filepath.Abs(lakepath.AsPath(location))
	if err != nil {
		return filepath.Clean(location)
	}
	return abs
}

// Home returns a text that is the same for all locations of one table: its folder or metadata file,
// or its name in any case.
func Home(location string) string {
	place := placeOf(location)
	if lakepath.InCatalog(place) {
		return lakeschema.FoldName(place)
	}
	if dir, name := lakepath.Split(place); iceberg.IsMetadataFile(name) {
		place = dir
	}
	if dir, name := lakepath.Split(place); name == "metadata" && (Remote(place) || holdsMetadata(place)) {
		return dir
	}
	return place
}

func holdsMetadata(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return iceberg.IsMetadataFile(e.Name()) })
}

// covers reports whether a table is at or beneath something that a pattern matches.
func covers(pattern, location string) bool {
	if p, err := directory.Parse(pattern); err == nil {
		l, err := directory.Parse(location)
		return err == nil && p.Covers(l)
	}
	if location == "" || lakepath.InCatalog(location) {
		return false
	}
	for pattern, place := placeOf(pattern), Home(location); ; {
		if matched, _ := path.Match(filepath.ToSlash(pattern), filepath.ToSlash(place)); matched {
			return true
		}
		dir, _ := lakepath.Split(place)
		if dir == place {
			return false
		}
		place = dir
	}
}

func samePlace(a, b string) bool {
	switch {
	case a == "" || b == "":
		return false
	case Remote(a) || Remote(b):
		return Home(a) == Home(b) && (lakepath.InCatalog(a) || placeOf(a) == placeOf(b))
	}
	infoA, errA := os.Stat(lakepath.AsPath(a))
	infoB, errB := os.Stat(lakepath.AsPath(b))
	return filepath.Clean(a) == filepath.Clean(b) || errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func realPath(location string) string {
	if Remote(location) {
		return location
	}
	resolved, _ := filepath.EvalSymlinks(location)
	return cmp.Or(resolved, location)
}
