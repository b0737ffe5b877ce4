package arrowexpr

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"lakeplan/lakeschema"
)

// compareFloats has Spark's order: NaN equals NaN and is above all else, and -0 equals 0.
func compareFloats(a, b float64) int { return cmp.Compare(-b, -a) }

// order returns a function that compares primitives of one type, of which neither is NULL.
func order(a, b vector) func(i, j int) int {
	switch x, y := a.load(), b.load(); a.class {
	case truths:
		return func(i, j int) int { return cmp.Compare(digit(x.truths.has(i)), digit(y.truths.has(j))) }
	case integers:
		return func(i, j int) int { return cmp.Compare(x.integers[i], y.integers[j]) }
	case floats:
		return func(i, j int) int { return compareFloats(x.floats[i], y.floats[j]) }
	case decimals:
		return func(i, j int) int { return x.decimals[i].Cmp(y.decimals[j]) }
	default:
		return func(i, j int) int { return strings.Compare(x.texts[i], y.texts[j]) }
	}
}

func digit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// equality returns a function that tells whether values of one type, of which neither is NULL, are the same.
func equality(a, b vector) func(i, j int) bool {
	switch x, y := a.load(), b.load(); a.class {
	case integers:
		return func(i, j int) bool { return x.integers[i] == y.integers[j] }
	case texts:
		return func(i, j int) bool { return x.texts[i] == y.texts[j] }
	case records, sequences:
		var left, right []byte
		return func(i, j int) bool {
			left, right = appendIdentity(left[:0], a, i), appendIdentity(right[:0], b, j)
			return bytes.Equal(left, right)
		}
	}
	compare := order(a, b)
	return func(i, j int) bool { return compare(i, j) == 0 }
}

func comparison(c *call) vector {
	compare, name := order(c.args[0], c.args[1]), c.e.Name
	holds := [3]bool{strings.Contains(name, "<"), strings.Contains(name, "="), strings.Contains(name, ">")}
	return c.test(func(i int) bool { return holds[compare(i, i)+1] })
}

func not(c *call) vector { return truthVector(c.n, c.rows, c.rows.without(c.args[0].holds())) }

func in(c *call) vector {
	value, found := c.args[0], none(c.n)
	rows := c.rows.and(value.valid)
	known := rows
	for _, item := range c.args[1:] {
		both := rows.and(item.valid)
		found, known = found.or(both.without(differing(value, item, both))), known.and(both)
	}
	return truthVector(c.n, found.or(known), found)
}

// differing returns those of rows at which two vectors of one type do not have the same value. NULL is the
// same as NULL, NaN as NaN, and the order of a map's entries does not count.
func differing(a, b vector, rows bitmap) bitmap {
	both := rows.and(a.valid).and(b.valid)
	differs := rows.and(a.valid.or(b.valid)).without(both)
	if both.empty() || a.values == b.values {
		return differs
	}
	switch a.class {
	case records:
		for i := range a.typ.Fields {
			differs = differs.or(differing(a.child(i), b.child(i), both))
		}
	case sequences:
		differs = differs.or(differingSequences(a, b, both))
	default:
		same := equality(a, b)
		for i := range both.ones() {
			if !same(i, i) {
				differs.set(i)
			}
		}
	}
	return differs
}

func differingSequences(a, b vector, rows bitmap) bitmap {
	x, y, alike := a.load(), b.load(), none(a.n)
	for i := range rows.ones() {
		if x.ends[i]-x.starts[i] == y.ends[i]-y.starts[i] {
			alike.set(i)
		}
	}
	a, b = a.packed(alike), b.packed(alike)
	live, entries := all(a.childCount()), none(a.childCount())
	for i := range a.typ.Fields {
		entries = entries.or(differing(a.child(i), b.child(i), live))
	}
	differs := owners(a.offsets, entries)
	if a.typ.Kind == lakeschema.Map {
		same := equality(a, b)
		for i := range differs.ones() {
			if same(i, i) {
				differs.unset(i)
			}
		}
	}
	return differs.or(rows.without(alike))
}

// appendIdentity appends bytes that are the same for two values of one type exactly if those do not differ.
func appendIdentity(b []byte, v vector, i int) []byte {
	if !v.valid.has(i) {
		return append(b, 0)
	}
	b = append(b, 1)
	switch v.load(); v.class {
	case truths:
		b = append(b, byte(digit(v.truths.has(i))))
	case integers:
		b = binary.LittleEndian.AppendUint64(b, uint64(v.integers[i]))
	case floats:
		x := v.floats[i]
		if math.IsNaN(x) {
			x = math.NaN()
		} else if x == 0 {
			x = 0
		}
		b = binary.LittleEndian.AppendUint64(b, math.Float64bits(x))
	case decimals:
		b = binary.LittleEndian.AppendUint64(b, v.decimals[i].LowBits())
		b = binary.LittleEndian.AppendUint64(b, uint64(v.decimals[i].HighBits()))
	case texts:
		b = append(binary.AppendUvarint(b, uint64(len(v.texts[i]))), v.texts[i]...)
	case records:
		for f := range v.typ.Fields {
			b = appendIdentity(b, v.child(f), i)
		}
	case sequences:
		start, end := int(v.starts[i]), int(v.ends[i])
		b = binary.AppendUvarint(b, uint64(end-start))
		if v.typ.Kind == lakeschema.Map {
			return appendEntryIdentities(b, v, start, end)
		}
		for entry := start; entry < end; entry++ {
			b = appendIdentity(b, v.child(0), entry)
		}
	}
	return b
}

// appendEntryIdentities appends those of a map's entries, sorted.
func appendEntryIdentities(b []byte, v vector, start, end int) []byte {
	head, entries := len(b), make([][2]int, 0, 16)
	for entry := start; entry < end; entry++ {
		from := len(b)
		b = appendIdentity(appendIdentity(b, v.child(0), entry), v.child(1), entry)
		entries = append(entries, [2]int{from, len(b)})
	}
	slices.SortFunc(entries, func(x, y [2]int) int { return bytes.Compare(b[x[0]:x[1]], b[y[0]:y[1]]) })
	tail := len(b)
	for _, entry := range entries {
		b = append(b, b[entry[0]:entry[1]]...)
	}
	return append(b[:head], b[tail:]...)
}

// repeats returns the entries of packed lists that an earlier entry of the same list equals.
func repeats(lists, entries vector) bitmap {
	const few = 16 // up to which comparing each pair is faster than hashing
	repeated, same, seen := none(entries.n), equality(entries, entries), map[string]bool{}
	var key []byte
	for i := range lists.valid.ones() {
		start, end := int(lists.starts[i]), int(lists.ends[i])
		clear(seen)
		for entry := start; entry < end; entry++ {
			found := false
			if end-start > few {
				key = appendIdentity(key[:0], entries, entry)
				found, seen[string(key)] = seen[string(key)], true
			} else {
				for earlier, set := start, entries.valid.has(entry); earlier < entry && !found; earlier++ {
					found = set == entries.valid.has(earlier) && (!set || same(earlier, entry))
				}
			}
			if found {
				repeated.set(entry)
			}
		}
	}
	return repeated
}
