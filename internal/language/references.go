package language

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"lakeplan/internal/input"
	"lakeplan/internal/lakepath"
	"lakeplan/internal/language/schemafile"
)

// ReadFunc returns the bytes at a location. If nothing is there, its error matches fs.ErrNotExist.
type ReadFunc func(location string) ([]byte, error)

const (
	// maxAbove is how many folders above a file are tried as the root of its imports.
	maxAbove = 12
	// maxReferred is how many files one schema may reach. A link to a folder gives a file endless names.
	maxReferred = 1000
)

func beside(ref string) []string { return []string{ref} }

// besideOrAbove stands in for a compiler's include path, which is a folder that holds the file.
func besideOrAbove(ref string) []string {
	places := []string{ref}
	for i := 0; i < maxAbove && !strings.HasPrefix(ref, ".."); i++ {
		places = append(places, "../"+places[i])
	}
	return places
}

// avroFiles are where the build tools keep a named type: in a file of its name, or in its namespace's folder.
func avroFiles(name string) []string {
	if strings.ContainsAny(name, `/\`) || strings.Contains(name, "..") {
		return nil
	}
	places := []string{name + ".avsc"}
	if at := strings.LastIndexByte(name, '.'); at >= 0 {
		places = append(append(places, name[at+1:]+".avsc"), besideOrAbove(strings.ReplaceAll(name, ".", "/")+".avsc")...)
	}
	return places
}

// loader follows references to other files, by relative paths only. It reads each once, and no more
// than budget bytes in all.
func loader(read ReadFunc, places func(ref string) []string, budget int) schemafile.Loader {
	if places == nil {
		return nil
	}
	texts := map[string]string{}
	return func(from, ref string) (file, text string, err error) {
		if first, _, _ := strings.Cut(ref, "/"); first == "" || strings.ContainsAny(first, `:\`) {
			return "", "", problem("", "only a path from the referring file is followed", "keep a copy beside the schema, and refer to that")
		}
		if read == nil {
			return "", "", fs.ErrNotExist
		}
		tried := map[string]bool{}
		for _, place := range places(ref) {
			if file = relative(from, place); file == "" || tried[file] {
				continue
			}
			tried[file] = true
			if text, known := texts[file]; known {
				return file, text, nil
			}
			data, err := read(file)
			if errors.Is(err, fs.ErrNotExist) {
				continue
			} else if err != nil {
				return "", "", err
			}
			if budget -= len(data); budget < 0 || len(texts) == maxReferred {
				return "", "", problem("", fmt.Sprintf("the schema reaches more than %d files or %d MiB", maxReferred, input.MaxDocumentSize>>20), "refer only to what the table needs")
			}
			if text, err = input.Decode(file, data); err == nil {
				texts[file] = text
			}
			return file, text, err
		}
		return "", "", fs.ErrNotExist
	}
}

// relative returns the location at a path from a file's folder, or "" if that would leave its bucket.
func relative(from, place string) string {
	if !lakepath.Remote(from) {
		return filepath.Join(filepath.Dir(from), filepath.FromSlash(place))
	}
	scheme, rest, _ := strings.Cut(from, "://")
	bucket, key, _ := strings.Cut(rest, "/")
	if key = path.Join(path.Dir(key), place); !filepath.IsLocal(key) {
		return ""
	}
	return scheme + "://" + bucket + "/" + key
}

// ReadLocal is the ReadFunc for the local disk. It takes a folder, a device or a pipe for nothing.
func ReadLocal(file string) ([]byte, error) {
	if info, err := os.Stat(file); err == nil && !lakepath.IsFile(info.Mode()) || errors.Is(err, syscall.ENOTDIR) {
		return nil, fs.ErrNotExist
	}
	return input.ReadDocument(file)
}
