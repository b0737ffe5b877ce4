// Package lakepath tells what kind of place a location names, a local path, a URL or a name in a
// catalog, and takes locations apart and joins them. It reaches none of them.
package lakepath

import (
	"path/filepath"
	"strings"

	"lakeplan/lakeschema"
	"lakeplan/lakeschema/store"
)

// Remote reports whether location is a URL, and not a local path.
func Remote(location string) bool {
	scheme, _, found := strings.Cut(location, "://")
	return found && len(scheme) > 1 && scheme != "file" && !strings.ContainsAny(scheme, `/\`)
}

// LocalPath returns the path that location means, unless it is remote. Hadoop writes a file URL with
// one slash or three, and no escapes. The only host that it may name is localhost.
func LocalPath(location string) (path string, ok bool) {
	rest, isFile := strings.CutPrefix(location, "file:")
	if strings.HasPrefix(rest, "//localhost/") {
		rest = strings.TrimPrefix(rest, "//localhost")
	}
	switch bare := strings.TrimLeft(rest, "/"); {
	case isFile && len(filepath.VolumeName(bare)) == len("C:"): // on Windows, after any number of slashes
		return filepath.Clean(bare), true
	case isFile && strings.HasPrefix(rest, "//") && !strings.HasPrefix(rest, "///"):
		return "", false // on another host
	case isFile && strings.HasPrefix(rest, "/"):
		return filepath.Clean("/" + bare), true // to Windows, two slashes would start a share
	}
	return location, !Remote(location)
}

// AsPath turns a file URL into a path, and leaves any other location as it is.
func AsPath(location string) string {
	if path, ok := LocalPath(location); ok {
		return path
	}
	return location
}

// Unreachable is the error for a remote location where there is no store for it.
func Unreachable(location string) error {
	return &lakeschema.InputError{
		Pos: lakeschema.Position{File: Redact(location)}, Problem: "only local files and folders can be read here",
		Remedy: "mount the table or copy it here; of an Iceberg table, the metadata folder is enough",
	}
}

// OrLocal returns s, or the local disk if s is nil.
func OrLocal(s store.Store) store.Store {
	if s == nil {
		return store.Local{}
	}
	return s
}

// Redact returns location without what may be a secret: a URL's user information and its query.
// Azure's container@account is a name, and stays.
func Redact(location string) string {
	if !Remote(location) {
		return location
	}
	scheme, rest, _ := strings.Cut(location, "://")
	authority, _, _ := strings.Cut(rest, "/")
	azure := strings.HasPrefix(strings.ToLower(scheme), "abfs") || strings.HasPrefix(strings.ToLower(scheme), "wasb")
	path, query, _ := strings.Cut(rest, "?")
	if strings.Contains(query, "=") {
		rest = path
	}
	switch {
	case strings.Contains(authority, ":"): // a secret key may hold a slash
		rest = rest[strings.LastIndexByte(rest, '@')+1:]
	case !azure:
		rest = rest[strings.LastIndexByte(rest[:min(len(authority), len(rest))], '@')+1:]
	}
	return scheme + "://" + rest
}

// Join returns the location of names beneath dir.
func Join(dir string, names ...string) string {
	if !Remote(dir) {
		return filepath.Join(append([]string{dir}, names...)...)
	}
	return strings.Join(append([]string{strings.TrimRight(dir, "/")}, names...), "/")
}

// Split returns the folder that holds location, and its name there. A bucket is its own folder.
func Split(location string) (dir, name string) {
	if !Remote(location) {
		location = filepath.Clean(location)
		return filepath.Dir(location), filepath.Base(location)
	}
	location = strings.TrimRight(location, "/")
	at := strings.LastIndexByte(location, '/')
	if at <= strings.Index(location, "://")+2 {
		return location, ""
	}
	return location[:at], location[at+1:]
}
