package config

import (
	"fmt"
	"slices"

	"lakeplan/internal/input"
)

var (
	fileKeys        = append([]string{"engine", "catalog", "lineage", "policy", "owners", "warehouses", "tables", "environments"}, serviceKeys...)
	environmentKeys = append([]string{"engine", "catalog", "lineage", "policy", "warehouses", "root", "tables"}, serviceKeys...)
	tableKeys       = []string{"name", "from", "to", "upstream", "declared", "format", "owner", "engine", "intents", "aliases", "lineage_complete", "policy"}
)

// homes say where each key belongs.
var homes = []struct {
	keys  []string
	place string
}{
	{tableKeys, "in a table's entry, under the top-level tables"},
	{fileKeys, "at the top level"},
	{environmentKeys, "in an environment, under environments"},
	{policyKeys, "under policy"},
	{[]string{"retire", "rename", "convert", "fill", "waive"}, "in an item under intents, in a table's entry"},
}

// checkKeys is Node.Keys, but knows a key that is only in the wrong place.
func checkKeys(n *input.Node, place string, known []string) *input.Node {
	for _, e := range n.Entries() {
		key := e.Key.Text()
		if slices.Contains(known, key) {
			continue
		}
		for _, home := range homes {
			if !slices.Contains(home.keys, key) {
				continue
			}
			remedy := "it belongs " + home.place
			if near := input.Suggest(key, known); near != "" {
				remedy += fmt.Sprintf(", unless you mean %q", near)
			}
			e.Key.Fail(fmt.Sprintf("unknown key %q in %s", key, place), remedy)
			return n
		}
		break
	}
	return n.Keys(known...)
}
