package lakeschema

import "slices"

// Engine is one version of a query engine, as far as planning needs it. Package ddl has them all.
type Engine struct {
	Name    string
	Version string
	// Tested is set if the engine suite runs this very version.
	Tested bool
	// Untried are the table formats that the suite leaves out on this version.
	Untried []string
	// Fit returns op as the engine would carry it out on t, or why it cannot. A field that is added
	// or declared may come back without the comments, NOT NULLs, defaults or capitals that the engine
	// has no way to say; nothing else changes. An operation that would be accepted and give wrong
	// values is one that it cannot do.
	Fit func(t *Table, op Op) (Op, error)
	// Caveat returns a known fault of this version that op can bring out on t and that harms no
	// value, with what to do about it. It may be nil, and returns empty texts if there is none.
	// As for Fit, t is nil if op creates the table.
	Caveat func(t *Table, op Op) (fault, remedy string)
}

// TestedOn reports whether the engine suite runs this very version on tables of t's format.
func (e Engine) TestedOn(t *Table) bool {
	return e.Tested && (t == nil || !slices.Contains(e.Untried, t.Format))
}

// String returns name@version.
func (e Engine) String() string {
	if e.Version == "" {
		return e.Name
	}
	return e.Name + "@" + e.Version
}
