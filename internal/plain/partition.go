package plain

import (
	"cmp"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"lakeplan/internal/input"
	"lakeplan/internal/sparktypes"
	"lakeplan/lakeschema"
)

// NullValue is the folder in which Hive and Spark put NULL and the empty string.
const NullValue = "__HIVE_DEFAULT_PARTITION__"

// layout is a sequence of partition columns, and the files that lie under it.
type layout struct {
	columns    []string
	partitions []lakeschema.Partition
	// places finds a partition by its values. Folders that are spelt differently can share them.
	places  map[string]int
	files   int
	example string
}

// readPartitions fills in what the names of folders tell, and appends the columns that files lack.
func readPartitions(t *lakeschema.Table, files []dataFile) {
	layouts := map[string]*layout{}
	strays, stray := 0, ""
	for len(files) > 0 {
		first, count := &files[0], 0
		columns, values, plain := parseFolder(first.folder.rel)
		key := lakeschema.Path(columns).Key()
		l := layouts[key]
		if l == nil {
			l = &layout{columns: columns, places: map[string]int{}, example: first.rel()}
			layouts[key] = l
		}
		p := l.partition(values)
		for ; count < len(files) && files[count].folder == first.folder; count++ {
			p.Rows, p.Bytes = p.Rows+files[count].rows, p.Bytes+files[count].size
		}
		if plain {
			strays, stray = strays+count, cmp.Or(stray, first.rel())
		}
		l.files, files = l.files+count, files[count:]
	}
	if strays > 0 {
		note(t, rulePlainFolders, lakeschema.Warning, nil, "if these are separate tables, name one of them; otherwise check that your engine lists folders recursively",
			"some files are in folders that are not named column=value, which Spark and Trino pass over by default: %s", someFiles(strays, stray))
	}
	ranked := slices.SortedFunc(maps.Values(layouts), func(a, b *layout) int {
		return cmp.Or(cmp.Compare(b.files, a.files), cmp.Compare(len(b.columns), len(a.columns)), slices.Compare(a.columns, b.columns))
	})
	if len(ranked) > 1 {
		var parts []string
		for _, l := range ranked {
			parts = append(parts, spellColumns(l.columns)+" for "+someFiles(l.files, l.example))
		}
		note(t, ruleLayouts, lakeschema.Error, nil, "move the files under one sequence of column=value folders", "the folders disagree about the partition columns: %s", few(parts))
	}
	ranked[0].store(t, len(ranked) == 1)
}

func spellColumns(columns []string) string {
	if len(columns) == 0 {
		return "none"
	}
	return "(" + strings.Join(columns, ", ") + ")"
}

func (l *layout) partition(values []*string) *lakeschema.Partition {
	var key []byte
	for _, v := range values {
		if key = append(key, '/'); v != nil {
			key = strconv.AppendQuote(key, *v)
		}
	}
	at, known := l.places[string(key)]
	if !known {
		at, l.places[string(key)] = len(l.partitions), len(l.partitions)
		l.partitions = append(l.partitions, lakeschema.Partition{Values: values})
	}
	return &l.partitions[at]
}

// store lists partitions only if they hold all the files, since a backfill goes by that list.
func (l *layout) store(t *lakeschema.Table, whole bool) {
	t.PartitionStated = true
	if whole && len(l.columns) > 0 {
		t.Data.Partitions = l.partitions
	}
	for i, name := range l.columns {
		path := lakeschema.Path{name}
		if slices.ContainsFunc(l.columns[:i], func(above string) bool { return lakeschema.SameName(above, name) }) {
			note(t, ruleLayouts, lakeschema.Error, path, "rename one of the folders' levels", "the folders name the partition column %s twice, as in %s", path, l.example)
		} else if t.Field(path) == nil {
			kind := inferKind(column(l.partitions, i))
			t.Fields = append(t.Fields, lakeschema.Field{Name: name, Type: lakeschema.Primitive(kind), Null: lakeschema.Optional})
			note(t, ruleInferred, lakeschema.Info, path, "a desired or declared schema may give it any type that all its values fit",
				"%s is only in the names of folders, which have no type; its values look like %s", path, kind)
		}
		t.Partition = append(t.Partition, lakeschema.PartitionField{Source: lakeschema.Path{t.Field(path).Name}, Transform: lakeschema.Identity, Name: name})
	}
}

// parseFolder reads a path such as year=2024/region=eu. plain is set if a part of it has another form.
func parseFolder(rel string) (columns []string, values []*string, plain bool) {
	if rel == "" {
		return nil, nil, false
	}
	for part := range strings.SplitSeq(rel, "/") {
		name, text, ok := strings.Cut(part, "=")
		if !ok || name == "" {
			plain = true
			continue
		}
		var value *string
		if text != NullValue {
			value = new(Unescape(text))
		}
		columns, values = append(columns, Unescape(name)), append(values, value)
	}
	return columns, values, plain
}

// Unescape undoes Hive's %XX. Unlike in a URL, a plus or a stray percent sign stands for itself.
func Unescape(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	var b []byte
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '%' && i+2 < len(text) {
			if code, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
				c, i = byte(code), i+2
			}
		}
		b = append(b, c)
	}
	return string(b)
}

// column returns the values of one partition column that are not NULL.
func column(partitions []lakeschema.Partition, i int) []string {
	var values []string
	for _, p := range partitions {
		if p.Values[i] != nil {
			values = append(values, *p.Values[i])
		}
	}
	return values
}

// inferKind picks only a type that gives each value back as it is spelt, so 007 stays a string.
func inferKind(values []string) lakeschema.Kind {
	respelt := slices.ContainsFunc(values, func(v string) bool {
		n, err := strconv.ParseInt(v, 10, 64)
		return err == nil && strconv.FormatInt(n, 10) != v
	})
	for _, kind := range []lakeschema.Kind{lakeschema.Int, lakeschema.Long, lakeschema.Date} {
		if _, found := misfit(values, lakeschema.Primitive(kind)); !found && !respelt && len(values) > 0 {
			return kind
		}
	}
	return lakeschema.String
}

// misfit returns the first value that cannot be read as t.
func misfit(values []string, t lakeschema.Type) (string, bool) {
	for _, v := range values {
		if !fits(v, t) {
			return v, true
		}
	}
	return "", false
}

var (
	integerBits = map[lakeschema.Kind]int{lakeschema.Byte: 8, lakeschema.Short: 16, lakeschema.Int: 32, lakeschema.Long: 64}
	number      = input.Pattern(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?$`)
)

func fits(value string, t lakeschema.Type) bool {
	parses := func(layout string) bool {
		_, err := time.Parse(layout, value)
		return err == nil
	}
	switch t = sparktypes.Signed(t); t.Kind {
	case lakeschema.String, lakeschema.Binary:
		return true
	case lakeschema.Char, lakeschema.Varchar:
		return utf8.RuneCountInString(value) <= t.Length
	case lakeschema.Boolean:
		return strings.EqualFold(value, "true") || strings.EqualFold(value, "false")
	case lakeschema.Byte, lakeschema.Short, lakeschema.Int, lakeschema.Long:
		_, err := strconv.ParseInt(value, 10, integerBits[t.Kind])
		return err == nil
	case lakeschema.Float, lakeschema.Double:
		size := 64
		if t.Kind == lakeschema.Float {
			size = 32
		}
		_, err := strconv.ParseFloat(value, size)
		return err == nil && number().MatchString(value) || value == "NaN" || strings.TrimPrefix(value, "-") == "Infinity"
	case lakeschema.Decimal:
		return fitsDecimal(value, t)
	case lakeschema.Date:
		return parses(time.DateOnly)
	}
	return isTimestamp(t) && (parses(time.DateTime) || parses(time.DateOnly) || parses("2006-01-02T15:04:05") || zoned(t) && parses(time.RFC3339))
}

func fitsDecimal(value string, t lakeschema.Type) bool {
	if !number().MatchString(value) {
		return false
	}
	n, ok := new(big.Rat).SetString(value)
	if !ok {
		return false
	}
	scale := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(t.Scale)), nil)
	n.Abs(n).Mul(n, new(big.Rat).SetInt(scale))
	return n.IsInt() && len(n.Num().String()) <= t.Precision
}

// AdoptPartitionTypes returns files with each partition column whose type Read could only infer
// given the type that it has in desired, if every folder's value fits that. Neither argument is changed.
func AdoptPartitionTypes(files, desired *lakeschema.Table) *lakeschema.Table {
	t := *files
	for i, p := range files.Partition {
		inferred := slices.IndexFunc(t.Findings, func(f lakeschema.Finding) bool { return f.Rule == ruleInferred && f.Path.Equal(p.Source) })
		wanted := desired.Field(p.Source)
		if inferred < 0 || wanted == nil || wanted.Type.Nested() || files.Data.Partitions == nil {
			continue
		}
		if _, found := misfit(column(files.Data.Partitions, i), wanted.Type); found {
			continue
		}
		retyped := func(fields []lakeschema.Field) []lakeschema.Field {
			fields = slices.Clone(fields)
			lakeschema.Find(fields, p.Source).Type = wanted.Type
			return fields
		}
		t.Fields, t.History.Schemas = retyped(t.Fields), slices.Clone(t.History.Schemas)
		for j := range t.History.Schemas {
			t.History.Schemas[j].Fields = retyped(t.History.Schemas[j].Fields)
		}
		t.Findings = slices.Concat(t.Findings[:inferred], t.Findings[inferred+1:])
	}
	return &t
}
