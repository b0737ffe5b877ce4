package input

import (
	"fmt"
	"strings"
)

// The limits on what is read. docs/limits.md lists them with those of other packages.
const (
	// MaxSize is the size in bytes of the largest file that is read whole, after gzip.
	MaxSize = 512 << 20
	// MaxDocumentSize is that of a file that people write: a schema, a configuration or intents.
	MaxDocumentSize = 32 << 20

	maxDepth = 500
	// A value costs over a hundred times the two bytes that can spell it.
	maxJSONValues = 2_000_000
	// One sign of YAML can bring two values, and each is held twice: by the library, and as a Node.
	maxYAMLEntries = 400_000
	// maxLines is how many lines of YAML are looked into for the cause of a slip.
	maxLines = 1_000_000
	// maxAliased and maxAliasedSize bound what aliases add, which a few lines can make astronomical.
	maxAliased     = 500_000
	maxAliasedSize = 8 << 20
)

const splitIt = "split it into smaller files"

var tooDeep = fmt.Sprintf("values are nested more than %d deep", maxDepth)

// TooLarge is the error for a file of more than limit bytes.
func TooLarge(file string, limit int) error {
	return fileProblem(file, fmt.Sprintf("the file is larger than %d MiB", limit>>20), splitIt)
}

// A Budget is what is used of the limits on entries and aliases. Documents that refer to each other are
// in memory together, and so share one. The zero value is unused.
type Budget struct {
	// values counts those of JSON, and each entry of YAML as the several that take as much memory.
	values int
	// aliased and aliasedBytes count what aliases have added.
	aliased, aliasedBytes int
}

// Budget returns that of the node's document, with which to parse the files that it refers to.
func (n *Node) Budget() *Budget { return n.doc.budget }

// CountSigns counts the signs that begin or part a text's entries. That stands in for a count of the
// entries, where a parser would build them all before any could be counted.
func CountSigns(text, signs string) (count int) {
	for _, sign := range signs {
		count += strings.Count(text, string(sign))
	}
	return count
}

// TooManyEntries is the error for a file of which CountSigns gives more than limit.
func TooManyEntries(file, signs string, limit int) error {
	return fileProblem(file, fmt.Sprintf("the file holds more than %d entries, counted by the signs %q", limit, signs), splitIt)
}

// overspent is the error for a file that is within the limits only by itself.
func overspent(file string) error {
	return fileProblem(file, fmt.Sprintf("with the other files of its schema, it passes the limit of %d values of JSON or %d entries of YAML", maxJSONValues, maxYAMLEntries),
		"refer only to what the table needs")
}
