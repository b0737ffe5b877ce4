package lakeschema

// Capabilities say what one table allows, given its format, version and properties. Rules ask
// these, and never a format's name. A reader or source.Assume fills them in.
type Capabilities struct {
	// FieldIDs is set if files are read by field id, so that a rename keeps its values.
	FieldIDs bool
	// NamesReturn is set if a field that takes an earlier field's name reads that field's values.
	NamesReturn bool
	// PlainFiles is set if the table is only a declaration over files. It cannot update rows, and
	// changes by being declared again or by being rewritten to a new location.
	PlainFiles bool
	// ByPosition is set if some readers match the fields of plain files by their position, and others by name.
	ByPosition bool
	// RowDeletes is set if rows can be updated without rewriting whole files.
	RowDeletes bool
	// KeysEvolve is set if a map's key can change in place.
	KeysEvolve bool
	// Nullability is set if the table records and enforces required fields.
	Nullability bool
	// Checks is set if the table can have CHECK constraints.
	Checks bool
	// Comments is set if the table records comments.
	Comments bool
	// Defaults is set if fields can have default values.
	Defaults bool
	// PartitionsEvolve is set if the partitioning can change without a rewrite.
	PartitionsEvolve bool
	// PartitionsLast is set if engines list the partition columns last, wherever the schema has them.
	PartitionsLast bool
	// OwnSchemaOnly is set if a metastore keeps no copy of the table's columns.
	OwnSchemaOnly bool
	// DottedNames is set if the table tells the column "a.b" from the field b of a struct a.
	DottedNames bool
	// StatisticsByName is set if files are skipped by statistics that a rename leaves under the old name.
	StatisticsByName bool
	// ColumnsBlockRenames is set if no nested field can be renamed to the name of a column.
	ColumnsBlockRenames bool
	// StreamsStop is set if a rename, a drop or a widening stops every streaming reader of the table.
	StreamsStop bool
	// BeforeAdds says what every writer needs before the table gains a field, if anything.
	BeforeAdds string
	// Frozen says why no row can be updated, and what would allow it. It is empty if rows can be.
	Frozen string
	// DeleteFlag names the column in which a write of true deletes the row, if the format has one.
	DeleteFlag string

	// Features are those that the table lacks and could turn on.
	Features []Feature
	// Follow brings a table's protocol and capabilities in line with its properties, once one was
	// set. It is nil if they do not depend on any.
	Follow func(t *Table)
	// Declares fills in the bindings and the partitioning that a schema file states by its properties.
	// It is nil if the format takes none from there.
	Declares func(t *Table)

	// Reserved are names that no new column may take.
	Reserved []string

	// Store returns the primitive in which the table keeps a declared one, or why it cannot.
	Store func(declared Type) (Type, error)
	// Spells reports whether declared, a primitive in a schema of the given Table.Dialect, is only
	// another spelling of stored, as Spark's string is of Iceberg's uuid.
	Spells func(stored, declared Type, dialect string) bool
	// Widens reports whether existing files read correctly once a stored primitive is declared as another.
	Widens func(from, to Type) bool
}

// RenameHidesRows reports whether filters on the field at path would miss rows once it had another
// name. Lists and maps, and what is inside them, have no statistics.
func (t *Table) RenameHidesRows(path Path) bool {
	if !t.Can.StatisticsByName {
		return false
	}
	for p := path; len(p) > 0; p = p.Parent() {
		if f := t.Field(p); f == nil || f.Type.Kind == List || f.Type.Kind == Map {
			return false
		}
	}
	return true
}

// Feature is an ability that a table gains by a property, and that not every client has.
type Feature struct {
	// Name is what people call it, such as "column mapping".
	Name            string
	Property, Value string
	// Kinds are the types that the table can hold only with it.
	Kinds []Kind
	// ShutsOut says which clients fail or misread the table afterwards. It is empty if the table
	// demands as much of them already.
	ShutsOut string
}

// Protocol is a Delta table's minimum reader and writer.
type Protocol struct {
	Reader int `json:"reader"`
	Writer int `json:"writer"`
	// ReaderFeatures and WriterFeatures are sorted, and include those that the versions imply.
	ReaderFeatures []string `json:"reader_features,omitempty"`
	WriterFeatures []string `json:"writer_features,omitempty"`
}
