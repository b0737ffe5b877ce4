package check

import (
	"os"
	"slices"
	"strings"

	"lakeplan/internal/input"
	"lakeplan/lakeschema"
)

// A config's values are printed, and CI's variables hold secrets. So an offline check reads a variable
// only if the pull request's config uses it nowhere but where the base's does.

// A varUse is one use of a variable in a config.
type varUse struct {
	// place is the keys that lead to the value, and its text up to the variable.
	place      string
	hasDefault bool
	pos        lakeschema.Position
}

var variable = input.Pattern(`\$\{(\w+)(:-)?`)

// services hold the secrets. No offline check expands them.
var services = []string{"catalogs", "storage", "registries", "connections"}

// varUsesIn returns the uses of each variable in a config, outside its services.
func varUsesIn(file string, data []byte) map[string][]varUse {
	found := map[string][]varUse{}
	var visit func(n *input.Node, keys []string)
	visit = func(n *input.Node, keys []string) {
		switch {
		case n.Is(input.List):
			for _, item := range n.Items() {
				visit(item, keys)
			}
		case n.Is(input.Map):
			holdsServices := len(keys) == 0 || len(keys) == 2 && keys[0] == "environments"
			for _, e := range n.Entries() {
				if key := e.Key.Text(); !holdsServices || !slices.Contains(services, key) {
					visit(e.Value, append(keys, key))
				}
			}
		case n.Is(input.Scalar) && strings.Contains(n.Text(), "${"):
			place := strings.Join(keys, "\x00") + "\x00" + n.Text()
			start := len(place) - len(n.Text())
			for _, m := range variable().FindAllStringSubmatchIndex(n.Text(), -1) {
				name := n.Text()[m[2]:m[3]]
				found[name] = append(found[name], varUse{place[:start+m[3]], m[4] >= 0, n.Pos})
			}
		}
	}
	if root, err := input.DecodeYAML(file, data); err == nil { // else nothing is read, and Parse says why
		visit(root, nil)
	}
	return found
}

// variables answers for the environment while one version of a config is parsed.
type variables struct {
	merged, proposed func() map[string][]varUse
	// unread are the variables that were asked for and withheld, each with a use that the base lacks.
	unread map[string]varUse
}

// lookup is as os.LookupEnv. A variable that is withheld takes its default, or else stands for itself.
func (v *variables) lookup(name string) (string, bool) {
	merged, proposed := v.merged()[name], v.proposed()[name]
	i := slices.IndexFunc(proposed, func(p varUse) bool {
		return !slices.ContainsFunc(merged, func(m varUse) bool { return m.place == p.place })
	})
	switch {
	case i >= 0:
		v.unread[name] = proposed[i]
	case len(proposed) > 0:
		return os.LookupEnv(name)
	}
	if !slices.ContainsFunc(proposed, func(p varUse) bool { return !p.hasDefault }) {
		return "", false
	}
	return "${" + name + "}", true
}
