package input

import (
	"regexp"
	"sync"
)

// Pattern is regexp.MustCompile for a package's variable. It compiles on first use, so that a start of
// the program does not pay for every pattern in it.
func Pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
