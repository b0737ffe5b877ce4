// Package orc reads the schema of a plain ORC file, or of a folder of them with Hive partition
// folders, from the files' footers, and says what such a table allows.
package orc

import "lakeplan/internal/plain"

// Format is this format's name in lakeschema.Table.
const Format = "orc"

// Files is this format for package plain. Hive writes a file of no bytes for an empty bucket.
var Files = plain.Format{
	Name: Format, Title: "ORC", Extensions: []string{".orc"}, Magics: []string{magic}, MayBeEmpty: true,
	Capabilities: Capabilities,
	Readers: func(statistics bool) func() plain.Reader {
		cache := new(schemaCache)
		return func() plain.Reader { return (&footerReader{cache: cache, statistics: statistics}).read }
	},
}
