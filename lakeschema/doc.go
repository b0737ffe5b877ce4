// Package lakeschema is lakeplan's vocabulary: types, paths, tables, intents, operations and
// findings, and what tables and engines can do. It does no I/O and imports only the standard
// library. Package source reads a Table from a live table or a schema file.
//
// Values share their slices freely. Treat a Table, Field or Type that you were given as read-only;
// Simulate returns a changed copy.
package lakeschema
