// Package clash finds names that engines, or people, cannot tell apart.
package clash

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"lakeplan/lakeschema"
)

// ByCase returns a finding for each field whose name differs only by case from a sibling's.
// Formats allow that, but SQL engines and paths cannot tell the two apart.
func ByCase(fields []lakeschema.Field, pos lakeschema.Position) []lakeschema.Finding {
	var findings []lakeschema.Finding
	var visit func(parent lakeschema.Path, fields []lakeschema.Field)
	visit = func(parent lakeschema.Path, fields []lakeschema.Field) {
		seen := map[string]string{}
		for i := range fields {
			name := fields[i].Name
			if other, ok := seen[lakeschema.FoldName(name)]; ok {
				findings = append(findings, lakeschema.Finding{
					Rule: "names-differ-by-case", Severity: lakeschema.Error, Path: parent.Child(name), Pos: pos,
					Message: fmt.Sprintf("%s and %s differ only by case, so SQL engines cannot tell them apart", parent.Child(other), parent.Child(name)),
					Fix:     "rename one of them with a case-sensitive client before planning other changes",
				})
			}
			seen[lakeschema.FoldName(name)] = name
			if len(fields[i].Type.Fields) > 0 {
				visit(parent.Child(name), fields[i].Type.Fields)
			}
		}
	}
	visit(nil, fields)
	return findings
}

// Look returns the same text for all names that differ only in case and in Unicode normalisation:
// é is one character in NFC, and an e with a combining accent in NFD. Engines tell those two apart.
func Look(name string) string {
	if IsASCII(name) {
		return lakeschema.FoldName(name)
	}
	return lakeschema.FoldName(norm.NFD.String(name))
}

// IsASCII reports whether text has only one form, which is quick to tell.
func IsASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// Forms returns text as it is, in NFC and in NFD, each once.
func Forms(text string) []string {
	if IsASCII(text) {
		return []string{text}
	}
	return slices.Compact([]string{norm.NFC.String(text), text, norm.NFD.String(text)})
}

// Lookalike reports whether two names look the same and mean different fields.
func Lookalike(a, b string) bool {
	return (!IsASCII(a) || !IsASCII(b)) && !lakeschema.SameName(a, b) && Look(a) == Look(b)
}
