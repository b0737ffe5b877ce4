package plain

import (
	"fmt"
	"strings"

	"lakeplan/lakeschema"
)

const (
	ruleForeign       = "foreign-files"
	ruleOwned         = "file-inside-table"
	ruleAnnotation    = "annotation-ignored"
	ruleConflict      = "file-types-conflict"
	ruleSomeFiles     = "field-in-some-files"
	ruleUntyped       = "untyped-in-some-files"
	ruleCaseVaries    = "name-case-varies"
	ruleLayouts       = "partition-folders-conflict"
	rulePlainFolders  = "files-in-subfolders"
	ruleInferred      = "partition-type-inferred"
	ruleUnreadable    = "declared-type-unreadable"
	ruleUndeclared    = "field-undeclared"
	ruleOtherLayout   = "declared-partitioning-differs"
	ruleOtherLocation = "declared-location-differs"
	ruleNoFiles       = "declared-table-empty"
	ruleUnnamed       = "columns-unnamed"
	ruleOutOfPlace    = "columns-out-of-position"
	ruleUnion         = "orc-union"
)

// Rules lists the findings on plain Parquet and ORC files.
var Rules = []lakeschema.Rule{
	{ID: ruleConflict, Severity: lakeschema.Error, Summary: "A field has different types in different files.",
		Reason: "What a query returns, or whether it fails, depends on which file the engine takes the schema from.",
		Remedy: "Rewrite the files of one type. If one type can read them all, declare it and pass that statement with --declared."},
	{ID: ruleSomeFiles, Severity: lakeschema.Info, Summary: "Only some files have a field.",
		Reason: "It reads NULL in the others, and a reader that takes its schema from one file may miss it.",
		Remedy: "Declare the schema, or have readers merge the files' schemas."},
	{ID: ruleUntyped, Severity: lakeschema.Warning, Summary: "Some files hold a field as always NULL, with no type.",
		Reason: "Writers that infer types do this for an empty column, and some engines then fail on those files.",
		Remedy: "Give the writer an explicit schema, and rewrite those files."},
	{ID: ruleCaseVaries, Severity: lakeschema.Warning, Summary: "Files spell a field's name in different cases.",
		Reason: "lakeplan and SQL engines take them as one field, while a case-sensitive reader sees several.",
		Remedy: "Write one spelling from now on."},
	{ID: ruleAnnotation, Severity: lakeschema.Warning, Summary: "A field's logical type is unknown, or does not fit its physical type.",
		Reason: "The field is shown as it is stored, and an engine may read it as something else or refuse the file.",
		Remedy: "Check how your engine reads the field before changing it."},
	{ID: ruleForeign, Severity: lakeschema.Warning, Summary: "A dataset holds files that are neither Parquet nor ORC.",
		Reason: "They add nothing to the schema. Engines fail on them, and a rewrite would not carry them.",
		Remedy: "Move them out, or start their names with an underscore."},
	{ID: ruleOwned, Severity: lakeschema.Warning, Summary: "A data file belongs to an Iceberg, Delta or Hudi table.",
		Reason: "A data file keeps the names and types of the day it was written, and Iceberg escapes unusual names in it.",
		Remedy: "Name the table's folder."},
	{ID: rulePlainFolders, Severity: lakeschema.Warning, Summary: "Some files are in folders that are not named column=value.",
		Reason: "lakeplan reads them, but Spark and Trino pass over such folders by default, so a rewrite could miss their rows.",
		Remedy: "If they are separate tables, name one. Otherwise check that your engine lists folders recursively."},
	{ID: ruleLayouts, Severity: lakeschema.Error, Summary: "The folders disagree about the partition columns.",
		Reason: "A table has one sequence of partition columns. Engines fail on files under another, or leave them out.",
		Remedy: "Move the files under one sequence of column=value folders."},
	{ID: ruleInferred, Severity: lakeschema.Info, Summary: "A partition column's type is inferred from the names of folders.",
		Reason: "Folder names have no type. Only the catalog knows which one the table declares.",
		Remedy: "State the type in the desired or declared schema. Any type that all the values fit is taken as it is."},
	{ID: ruleUnreadable, Severity: lakeschema.Error, Summary: "Some files or folders cannot be read as the declared type.",
		Reason: "Queries that touch the field in those files fail, or return wrong values.",
		Remedy: "Rewrite those files with the declared type, or correct the declaration."},
	{ID: ruleUndeclared, Severity: lakeschema.Info, Summary: "Files hold a field that the table does not declare.",
		Reason: "Its values are still stored, and come back if a field of that name is declared.",
		Remedy: "Do not reuse the name. To remove the values, rewrite the files."},
	{ID: ruleOtherLayout, Severity: lakeschema.Error, Summary: "The declared partition columns are not those of the folders.",
		Reason: "The statement is out of date or describes another table, or the folder is not the table's top one.",
		Remedy: "Give the statement that SHOW CREATE TABLE prints now, and the table's top folder."},
	{ID: ruleOtherLocation, Severity: lakeschema.Warning, Summary: "The declared location is not the folder that was read.",
		Reason: "Plans declare the table over the folder that was read, which would point it at other files.",
		Remedy: "Check that the statement is current, and that these are the table's files."},
	{ID: ruleNoFiles, Severity: lakeschema.Warning, Summary: "A catalog's table has no data files at its location.",
		Reason: "The table may be new. But if its rows lie elsewhere, nothing has checked that they can be read as declared, and a rewrite's listing misses them.",
		Remedy: "If the table has rows, check its location and those of its partitions."},
	{ID: ruleUnnamed, Severity: lakeschema.Warning, Summary: "ORC files name their columns _col0, _col1 and so on.",
		Reason: "Old versions of Hive kept the names only in the metastore. Every reader matches such a file to the table by position.",
		Remedy: "Read the table through its catalog, or give its CREATE TABLE statement with --declared."},
	{ID: ruleOutOfPlace, Severity: lakeschema.Error, Summary: "Some files have another column in the place of one of the table's.",
		Reason: "Trino and Athena read ORC by position unless told otherwise, and Spark by name, so they return different values from those files.",
		Remedy: "Rewrite those files in the table's order. If every reader goes by name, declare the table with the property orc.column.index.access=false."},
	{ID: ruleUnion, Severity: lakeschema.Warning, Summary: "An ORC field is a union, and is shown as a struct.",
		Reason: "Trino reads a union as a struct of a tag and one field for each alternative. Spark cannot read it.",
		Remedy: "Use Trino for any step that copies the table; the copy then holds the struct."},
}

func note(t *lakeschema.Table, rule string, severity lakeschema.Severity, path lakeschema.Path, fix, format string, args ...any) {
	t.Findings = append(t.Findings, lakeschema.Finding{
		Rule: rule, Severity: severity, Path: path, Message: fmt.Sprintf(format, args...), Fix: fix, Pos: t.Pos,
	})
}

// someFiles names a set of files by one of them.
func someFiles(count int, example string) string {
	switch count {
	case 1:
		return example
	case 2:
		return example + " and 1 more file"
	}
	return fmt.Sprintf("%s and %d more files", example, count-1)
}

// few joins the first of some texts, and counts the rest.
func few(texts []string) string {
	const most = 6
	if len(texts) > most {
		return fmt.Sprintf("%s; and %d more", strings.Join(texts[:most], "; "), len(texts)-most)
	}
	return strings.Join(texts, "; ")
}
