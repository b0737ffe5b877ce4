package lakepath

import (
	"path"
	"strings"

	"lakeplan/lakeschema"
)

// CatalogScheme starts the location of everything in a catalog, as in catalog:prod/shop.orders.
const CatalogScheme = "catalog"

// InCatalog reports whether a location is in a catalog.
func InCatalog(location string) bool { return strings.HasPrefix(location, CatalogScheme+":") }

// Wild reports whether one level of a name has a wildcard: * or ?.
func Wild(level string) bool { return strings.ContainsAny(level, "*?") }

// Matches reports whether one level of a name fits a pattern. Letter case does not count.
func Matches(pattern, level string) bool {
	matched, _ := path.Match(strings.ReplaceAll(lakeschema.FoldName(pattern), "[", `\[`), lakeschema.FoldName(level))
	return matched || pattern == level
}
