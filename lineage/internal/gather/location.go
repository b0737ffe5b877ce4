package gather

import (
	"iter"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"lakeplan/internal/clash"
	"lakeplan/lakeschema"
)

// ByLocation returns the targets at a location, or around it, as for a partition or a file. Failing
// that, it returns as Maybe those that a folder or pattern takes in, those with that path on another
// host, and those whose name the path spells, as in /warehouse/shop.db/orders: a table may be mounted
// elsewhere, or known only by a schema file. Those may have their accents in either form.
func (ts *Targets) ByLocation(location string) []Match {
	// No store has longer keys, and the start of a path is what tells its table.
	const longest = 4096
	key := locationKey(location[:min(len(location), longest)])
	var found []int
	for folder := key; folder != "" && len(found) == 0; folder = parentKey(folder) {
		found = ts.byLocation[folder]
	}
	certainty := Certain
	if len(found) == 0 {
		certainty = Maybe
		for _, key := range clash.Forms(key) {
			found = slices.Concat(found, ts.takenIn(key), ts.samePath(key), ts.spelt(key))
		}
		slices.Sort(found)
		found = slices.Compact(found)
	}
	var matches []Match
	for _, index := range found {
		m := ts.all[index]
		m.Dataset, m.Certainty = location, certainty
		matches = append(matches, m)
	}
	return matches
}

// OnDrives yields the targets at each path in text that starts with a drive of Windows, with its offset.
// Such paths often hold spaces, so each is cut back word by word until it reaches a target.
func (ts *Targets) OnDrives(text string) iter.Seq2[int, []Match] {
	const longest = 512
	return func(yield func(int, []Match) bool) {
		for colon := 1; colon+1 < len(text); colon++ {
			next := strings.IndexByte(text[colon:len(text)-1], ':')
			if next < 0 {
				return
			}
			colon += next
			start := colon - 1
			if !isSeparator(text[colon+1]) || start > 0 && unicode.IsLetter(rune(text[start-1])) {
				continue
			}
			drive := text[start : colon+1]
			if !unicode.IsLetter(rune(drive[0])) || len(ts.beneath[locationKey(drive)]) == 0 {
				continue
			}
			rest := text[colon+1 : min(colon+longest, len(text))]
			if end := strings.IndexAny(rest, "\n\"`<>|:"); end >= 0 {
				rest = rest[:end]
			}
			for ; rest != ""; rest = rest[:max(strings.LastIndexAny(rest, " \t',;)]"), 0)] {
				if matches := ts.ByLocation(drive + rest); matches != nil {
					if !yield(start, matches) {
						return
					}
					break
				}
			}
		}
	}
}

func isSeparator(c byte) bool { return c == '/' || c == '\\' }

func parentKey(key string) string { return key[:max(strings.LastIndexByte(key, '/'), 0)] }

func pathOf(key string) string {
	_, rest, _ := strings.Cut(key, "/")
	return rest
}

func (ts *Targets) samePath(key string) (found []int) {
	for folder := pathOf(key); folder != "" && len(found) == 0; folder = parentKey(folder) {
		found = ts.byPath[folder]
	}
	return found
}

// takenIn returns the targets beneath a folder, or that a pattern with * ? [ ] or { } can reach.
func (ts *Targets) takenIn(key string) (found []int) {
	folder := key
	if i := strings.IndexAny(key, "*?[{"); i >= 0 {
		folder = parentKey(key[:i])
	}
	for _, location := range ts.beneath[folder] {
		if reaches(strings.Split(key, "/"), strings.Split(location, "/")) {
			found = append(found, ts.byLocation[location]...)
		}
	}
	return found
}

func reaches(pattern, location []string) bool {
	for i := range min(len(pattern), len(location)) {
		if strings.Contains(pattern[i], "**") || strings.ContainsAny(pattern[i], "{!") {
			return true
		}
		if ok, err := path.Match(pattern[i], location[i]); !ok && err == nil {
			return false
		}
	}
	return true
}

// spelt returns the targets whose schema and name are two folders in a row. For a target with no
// known location, its name alone is enough.
func (ts *Targets) spelt(key string) (found []int) {
	folders := strings.Split(key, "/")
	for i := 1; i < len(folders); i++ {
		name := lakeschema.Path{strings.TrimSuffix(folders[i-1], ".db"), folders[i]}
		for _, known := range ts.byLastName[clash.Look(folders[i])] {
			if fitOf(name, known.name) != unrelated || ts.all[known.target].Target.Location == "" {
				found = append(found, known.target)
			}
		}
	}
	return found
}

var sameScheme = map[string]string{"s3a": "s3", "s3n": "s3", "gcs": "gs", "abfss": "abfs", "wasbs": "abfs", "wasb": "abfs"}

// locationKey is the same for all spellings of one place. Paths keep their case, as object stores do,
// except on a drive of Windows.
func locationKey(location string) string {
	location = strings.TrimSpace(location)
	if location == "" {
		return ""
	}
	scheme, rest, found := strings.Cut(location, ":")
	if !found || len(scheme) < 2 || strings.ContainsAny(scheme, `/\`) {
		scheme, rest = "file", location
	}
	if scheme = strings.ToLower(scheme); sameScheme[scheme] != "" {
		scheme = sameScheme[scheme]
	}
	if decoded, err := url.PathUnescape(rest); err == nil {
		rest = decoded
	}
	host := ""
	if after, ok := strings.CutPrefix(rest, "//"); ok {
		host, rest, _ = strings.Cut(after, "/")
		host = strings.Replace(strings.ToLower(host), ".blob.core.", ".dfs.core.", 1)
	}
	switch scheme {
	case "file":
		if len(host) == len("c:") && host[1] == ':' { // file://C:/lake
			rest = host + "/" + rest
		}
		host = ""
	case "hdfs":
		host, _, _ = strings.Cut(host, ":")
	}
	rest = strings.TrimSuffix(path.Clean("/"+strings.ReplaceAll(rest, `\`, "/")), "/")
	if scheme == "file" && len(rest) > 2 && rest[2] == ':' { // a drive of Windows
		rest = strings.ToLower(rest)
	}
	return scheme + ":" + host + rest
}
