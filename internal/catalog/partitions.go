package catalog

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"lakeplan/internal/catalog/rules"
	"lakeplan/internal/lakepath"
	"lakeplan/lakeschema"
)

// partitionAudit holds a metastore's partitions against their table. Each has a location, a format and
// columns of its own, while a plan knows only the table's and the folders beneath it.
type partitionAudit struct {
	table  *record
	format string
	fields []lakeschema.Field
	// registered are the folders, from the table's, that are some partition's.
	registered map[string]bool

	elsewhere, otherFormat, otherColumns tally
	differsAt                            lakeschema.Path
}

// tally counts partitions, and keeps the one that sorts first.
type tally struct {
	count int
	first string
}

func (t *tally) add(name string) (isFirst bool) {
	if t.count++; t.count == 1 || name < t.first {
		t.first = name
	}
	return t.first == name
}

func (t tally) String() string {
	if t.count == 1 {
		return t.first
	}
	return fmt.Sprintf("%s and %d more", t.first, t.count-1)
}

func newPartitionAudit(table *record, format string) *partitionAudit {
	fields, _ := hiveFields(table.columns) // Spark's copy may have stood in for them
	return &partitionAudit{table: table, format: format, fields: fields, registered: map[string]bool{}}
}

// canonical spells a location or folder in one way for all of Hadoop's schemes and escapes.
func canonical(location string) string {
	location = lakepath.AsPath(location)
	if scheme, rest, found := strings.Cut(location, "://"); found && slices.Contains([]string{"s3a", "s3n"}, scheme) {
		location = "s3://" + rest
	}
	return unescape(strings.TrimRight(location, "/"))
}

// unescape undoes escapes to the end, since Hive escapes a folder's name and a URL escapes that again.
func unescape(text string) string {
	for {
		plain, err := url.PathUnescape(text)
		if err != nil || plain == text {
			return text
		}
		text = plain
	}
}

func (a *partitionAudit) add(p partition) {
	levels := make([]string, min(len(p.values), len(a.table.partitionKeys)))
	for i := range levels {
		levels[i] = a.table.partitionKeys[i].name + "=" + p.values[i]
	}
	name := strings.Join(levels, "/")
	// Spark keeps the case of a column in its folders, and the metastore lowers it.
	folder, beneath := strings.CutPrefix(canonical(p.location), canonical(a.table.folder())+"/")
	if a.registered[folder] = true; !beneath || !strings.EqualFold(folder, unescape(name)) {
		a.elsewhere.add(name)
	}
	if class := cmp.Or(p.serde, p.inputFormat); class != "" && fileFormat(class) != a.format && a.table.provider() == "" {
		a.otherFormat.add(name)
	}
	if len(p.columns) == 0 || a.fields == nil || slices.Equal(p.columns, a.table.columns) {
		return
	}
	own, err := hiveFields(p.columns)
	if path, differs := firstDifference(nil, own, appendedOff(a.fields, own)); (err != nil || differs) && a.otherColumns.add(name) {
		a.differsAt = path
	}
}

// appendedOff returns a table's fields without those that were appended, at any depth, after a
// partition took its own. Those read NULL there in every engine.
func appendedOff(table, partition []lakeschema.Field) []lakeschema.Field {
	kept := slices.Clone(table[:min(len(table), len(partition))])
	for i := range kept {
		kept[i].Type.Fields = appendedOff(kept[i].Type.Fields, partition[i].Type.Fields)
	}
	return kept
}

func (a *partitionAudit) report(t *lakeschema.Table) {
	if a.elsewhere.count > 0 {
		note(t, rules.PartitionElsewhere, lakeschema.Error, nil, "the catalog has %s outside the usual folder beneath the table, where the files were not read", a.elsewhere)
	}
	if a.otherFormat.count > 0 {
		note(t, rules.PartitionFormat, lakeschema.Error, nil, "the catalog has %s in another format than %s", a.otherFormat, a.format)
	}
	if a.otherColumns.count > 0 {
		note(t, rules.PartitionColumns, lakeschema.Warning, a.differsAt, "the catalog has other columns for %s than for the table, from %s on",
			a.otherColumns, cmp.Or(a.differsAt.String(), "the first"))
	}
	var unregistered tally
	for _, schema := range t.Data.FileSchemas {
		for _, folder := range schema.Partitions {
			if key := canonical(folder); !a.registered[key] && strings.Count(folder, "/") == len(a.table.partitionKeys)-1 && strings.Contains(folder, "=") {
				a.registered[key] = true // so that it counts once
				unregistered.add(folder)
			}
		}
	}
	if unregistered.count > 0 {
		note(t, rules.PartitionUnregistered, lakeschema.Warning, nil, "files are in %s, where the catalog has no partition", unregistered)
	}
}
