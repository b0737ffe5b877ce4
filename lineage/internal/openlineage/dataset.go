package openlineage

import (
	"slices"
	"strings"

	"lakeplan/internal/fieldpath"
	"lakeplan/internal/input"
	"lakeplan/internal/tablename"
	"lakeplan/lakeschema"
	"lakeplan/lineage"
	"lakeplan/lineage/internal/gather"
)

var (
	// storage matches the namespaces whose datasets are named by a path.
	storage = input.Pattern(`(?i)^(file|dbfs|s3[an]?|gs|gcs|abfss?|wasbs?|adl|hdfs|viewfs|oss|ofs|o3fs)(:|$)`)
	// database matches systems that hold no lake table, though often the source of one, by the same name.
	database = input.Pattern(`(?i)^(postgres|postgresql|mysql|mariadb|mssql|sqlserver|oracle|db2|mongodb|cassandra|kafka|pubsub)(:|$)`)
	// glueName is how Glue's symlinks spell a table.
	glueName = input.Pattern(`^table/([^/]+)/([^/]+)$`)
	// variant is what follows a table's name to read a branch, a snapshot, its changes or its metadata.
	variant = input.Pattern(`(?i)(\.(branch_|tag_|snapshot_id_|at_timestamp_)[^.]+|\.(changes|files|partitions|position_deletes)|[$@#][^.]*)$`)
)

// isPath reports whether the dataset is named by a path. A table's symlink has the warehouse as its namespace.
func (d typedID) isPath() bool {
	if glueName().MatchString(d.Name) && !storage().MatchString(d.Namespace) {
		return false
	}
	return strings.Contains(d.Name, "/") || d.Type != "TABLE" && storage().MatchString(d.Namespace)
}

func (d id) location() string {
	switch {
	case d.Namespace == "", strings.Contains(d.Name, ":/"):
		return d.Name
	case !strings.Contains(d.Namespace, ":"):
		return d.Namespace + ":/" + strings.TrimPrefix(d.Name, "/")
	}
	return strings.TrimSuffix(d.Namespace, "/") + "/" + strings.TrimPrefix(d.Name, "/")
}

func (d id) tableName() string { return glueName().ReplaceAllString(d.Name, "$1.$2") }

// catalog finds the targets that datasets are.
type catalog struct {
	targets *gather.Targets
	links   map[id][]typedID
	matched map[id][]gather.Match
}

func (c *catalog) identities(dataset id) []typedID {
	return append([]typedID{{id: dataset}}, c.links[dataset]...)
}

// match returns each target that the dataset or a symlink of it may be, at its best certainty.
func (c *catalog) match(dataset id) []gather.Match {
	if matches, done := c.matched[dataset]; done {
		return matches
	}
	var matches []gather.Match
	for _, identity := range c.identities(dataset) {
		matches = append(matches, c.matchOne(identity)...)
	}
	slices.SortStableFunc(matches, func(a, b gather.Match) int {
		if a.Index != b.Index {
			return a.Index - b.Index
		}
		return int(b.Certainty - a.Certainty)
	})
	matches = slices.CompactFunc(matches, func(a, b gather.Match) bool { return a.Index == b.Index })
	c.matched[dataset] = matches
	return matches
}

func (c *catalog) matchOne(d typedID) []gather.Match {
	located := c.targets.ByLocation(d.location())
	if d.isPath() && strings.Contains(d.Name, "/") {
		return located
	}
	if !d.isPath() {
		// An alias may spell out NAMESPACE/NAME.
		located = slices.DeleteFunc(located, func(m gather.Match) bool { return !m.Covers() })
	}
	named := c.targets.ByName(tablename.Split(d.tableName()))
	if len(named) == 0 {
		named = c.targets.ByName(tablename.Split(variant().ReplaceAllString(d.tableName(), "")))
		limit(named, gather.Likely)
	}
	if database().MatchString(d.Namespace) {
		limit(named, gather.Likely)
	}
	return append(located, named...)
}

func limit(matches []gather.Match, most gather.Certainty) {
	for i := range matches {
		matches[i].Certainty = min(matches[i].Certainty, most)
	}
}

// label is the name by which people know a dataset: that of its table if it has one.
func (c *catalog) label(dataset id) string {
	for _, identity := range c.identities(dataset) {
		if !identity.isPath() {
			return identity.tableName()
		}
	}
	return dataset.location()
}

var subscript = input.Pattern(`\[[^\]]*\]`)

// fieldPaths returns the paths that a column's name may mean. Producers join nested names with dots
// and quote nothing, so a.b is also the column of that name, if the table has one.
func fieldPaths(t *lineage.Target, name string) []lakeschema.Path {
	literal := lakeschema.Path{name}
	nested, err := lakeschema.ParsePath(strings.TrimSuffix(subscript().ReplaceAllString(name, ""), ".*"))
	switch {
	case err != nil || nested.Equal(literal):
		return []lakeschema.Path{literal}
	case lakeschema.Find(t.Fields, literal) == nil:
		return []lakeschema.Path{nested}
	}
	if _, rest := fieldpath.Resolve(t.Fields, nested); len(rest) == 0 {
		return []lakeschema.Path{literal, nested}
	}
	return []lakeschema.Path{literal}
}
