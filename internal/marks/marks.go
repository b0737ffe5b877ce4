// Package marks spells what lakeplan leaves in a table's names and comments, and finds it again.
// Tables keep these marks between releases, so their spelling cannot change.
package marks

import (
	"fmt"
	"hash/crc32"
	"strings"

	"lakeplan/lakeschema"
)

// PassingPrefix begins every passing name.
const PassingPrefix = "lakeplan_"

// PassingName returns the name under which an engine that cannot add a column of this name adds it,
// before it renames it. It depends on the type too, so that a second run picks up only its own.
func PassingName(name string, typ lakeschema.Type) string {
	return fmt.Sprintf("%s%08x", PassingPrefix, crc32.ChecksumIEEE([]byte(lakeschema.FoldName(name+" "+typ.String()))))
}

const deprecationMark = "[deprecated by lakeplan"

// Replaced returns the comment that a converted field carries from its cutover on, in place of
// any earlier mark. The successor is the name under which its values live on.
func Replaced(doc, successor string) string {
	return mark(doc, "; use "+lakeschema.Path{successor}.String())
}

// Retired returns the comment that a retired field carries from its cutover on. What people may
// use instead can be empty.
func Retired(doc, instead string) string {
	if instead != "" {
		instead = "; see " + instead
	}
	return mark(doc, instead)
}

func mark(doc, advice string) string {
	plain, _ := Strip(doc)
	return strings.TrimSpace(plain + " " + deprecationMark + advice + "]")
}

// IsReplacedBy reports whether a comment has the mark that Replaced gives it for this successor.
func IsReplacedBy(doc, successor string) bool {
	return strings.HasSuffix(lakeschema.FoldName(doc), lakeschema.FoldName(Replaced("", successor)))
}

// Strip returns a comment without its mark of either kind, and whether it had one.
func Strip(doc string) (string, bool) {
	plain, _, marked := strings.Cut(doc, deprecationMark)
	if !marked {
		return doc, false
	}
	return strings.TrimSuffix(plain, " "), true
}
