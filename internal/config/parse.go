package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"lakeplan/internal/input"
	"lakeplan/internal/intents"
	"lakeplan/internal/known"
	"lakeplan/internal/lakepath"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/catalog/directory"
)

// parser expands a value only when it is used, so that an environment needs only its own variables.
type parser struct {
	config *Config
	getenv func(string) (string, bool)
	// dir is the base of relative paths, and root that of relative table locations.
	dir, root string
	// env is the chosen environment, and overrides its tables by nameKey.
	env       *input.Node
	overrides map[string]*input.Node
	// overridden are the table names in all environments.
	overridden []*input.Node
}

func newParser(file, env string, getenv func(string) (string, bool)) *parser {
	dir := filepath.Dir(file)
	return &parser{config: &Config{File: file, Env: env}, getenv: getenv, dir: dir, root: dir, overrides: map[string]*input.Node{}}
}

// setting returns the value of key in the first of the maps that has it, expanded.
func (p *parser) setting(key string, maps ...*input.Node) *input.Node {
	for _, m := range maps {
		if n := m.Get(key); n != nil {
			n.Rewrite(func(text string) (string, error) { return expand(text, p.getenv) })
			return n
		}
	}
	return nil
}

// readEnvironments checks the form of every environment, so that a slip shows before the day it is used.
func (p *parser) readEnvironments(root *input.Node) {
	for _, e := range root.Get("environments").Entries() {
		env := checkKeys(e.Value, "an environment", environmentKeys)
		chosen := e.Key.Name() == p.config.Env
		if chosen {
			p.env = env
		} else {
			p.checkUnused(env)
			p.readServices(&Config{}, env)
		}
		for _, table := range tableOverrides(env.Get("tables")) {
			p.overridden = append(p.overridden, table.Key)
			key := nameKey(table.Key.Name())
			switch {
			case !chosen:
				if table.Value.Is(input.Map) {
					p.checkUnused(table.Value)
				}
			case p.overrides[key] != nil:
				table.Key.Fail(fmt.Sprintf("the environment has the table %q twice", table.Key.Text()), "keep one entry")
			default:
				p.overrides[key] = table.Value
			}
		}
	}
}

// spelled returns a node's content without its layout, comments or order of keys.
func spelled(n *input.Node) string {
	var parts []string
	switch {
	case n.Is(input.Map):
		for _, e := range n.Entries() {
			parts = append(parts, spelled(e.Key)+":"+spelled(e.Value))
		}
		slices.Sort(parts)
	case n.Is(input.List):
		for _, item := range n.Items() {
			parts = append(parts, spelled(item))
		}
	case n.Is(input.Scalar):
		return strconv.Quote(n.Text())
	}
	return "(" + strings.Join(parts, ",") + ")"
}

// tableOverrides reads a map from table name to settings or location, or a list of named settings.
func tableOverrides(n *input.Node) []input.Entry {
	const place = "an environment's table"
	keys := []string{"from", "upstream", "declared", "aliases", "engine", "policy"}
	if !n.Is(input.List) {
		for _, e := range n.Entries() {
			if !e.Value.Is(input.Scalar) {
				checkKeys(e.Value, place, keys)
			}
		}
		return n.Entries()
	}
	var entries []input.Entry
	for _, item := range n.Items() {
		entries = append(entries, input.Entry{Key: checkKeys(item, place, append(keys, "name")).Need("name", "shop.orders"), Value: item})
	}
	return entries
}

// checkUnused checks the settings that do not depend on variables.
func (p *parser) checkUnused(n *input.Node) {
	if !hasVariable(n.Get("engine")) {
		engine(n.Get("engine"))
	}
	scratch := DefaultPolicy()
	for _, e := range n.Get("policy").Keys(policyKeys...).Entries() {
		if !hasVariable(e.Value) {
			p.setPolicy(&scratch, e)
		}
	}
}

func (p *parser) readProject(root *input.Node) {
	c := p.config
	c.Keys = keyPositions(root)
	if n := p.setting("root", p.env); n != nil {
		p.root = locate(p.dir, n.Name())
	}
	c.Engine = engine(p.setting("engine", p.env, root))
	catalog := p.setting("catalog", p.env, root)
	if c.Catalog = strings.TrimSpace(catalog.Text()); c.Catalog != "" {
		catalog.Path()
	}
	for _, path := range p.setting("lineage", p.env, root).OneOrMore() {
		c.Lineage = append(c.Lineage, p.path(path, "lineage"))
	}
	for _, pattern := range p.setting("warehouses", p.env, root).OneOrMore() {
		if _, err := filepath.Match(pattern.Name(), ""); err != nil {
			pattern.Fail(fmt.Sprintf("%q is not a valid pattern", pattern.Text()), "write it like warehouse/*/*")
		}
		c.Warehouses = append(c.Warehouses, locate(p.root, pattern.Name()))
	}
	c.Policy = p.policy(DefaultPolicy(), root, p.env)
	for _, team := range p.setting("owners", root).Entries() {
		if c.Logins(team.Key.Name()) != nil {
			team.Key.Fail(fmt.Sprintf("the team %q is listed twice", team.Key.Text()), "keep one entry, as names match in any case")
		}
		logins := []string{}
		for _, login := range team.Value.Names() {
			logins = append(logins, strings.TrimPrefix(login, "@"))
		}
		if c.Owners == nil {
			c.Owners = map[string][]string{}
		}
		c.Owners[team.Key.Name()] = logins
	}
}

func (p *parser) readTables(list *input.Node) error {
	lines := map[string]int{}
	var written []string
	for _, n := range list.Items() {
		checkKeys(n, "a table's entry", tableKeys)
		n.Need("to", "schemas/orders.sql")
		// Environments name a table as it is written, before expansion.
		name := catalogName(n.Get("from").Text())
		if name == "" || n.Get("name") != nil {
			name = n.Need("name", "shop.orders").Name()
		}
		written = append(written, name)
		t := p.table(n, p.overrides[nameKey(name)])
		if line, twice := lines[nameKey(t.SQLName)]; twice {
			n.Fail(fmt.Sprintf("the table %q is repeated from line %d", t.Name, line), "keep one entry")
		}
		lines[nameKey(t.SQLName)] = n.Pos.Line
		// Inline intents are never expanded: permission comes from git alone.
		var err error
		if n.Get("intents").Is(input.Scalar) {
			t.IntentsFile = locate(p.dir, p.setting("intents", n).Name())
		} else if t.Intents, err = intents.FromNode(n.Get("intents")); err != nil {
			return err
		}
		p.config.Tables = append(p.config.Tables, t)
	}
	listed := make(map[string]bool, len(written))
	for _, name := range written {
		listed[nameKey(name)] = true
	}
	for _, name := range p.overridden {
		if !listed[nameKey(name.Name())] && name.Err() == nil {
			name.Fail(fmt.Sprintf("there is no table %q to override", name.Text()), choices(name.Text(), written, "tables"))
		}
	}
	return nil
}

func (p *parser) table(n, override *input.Node) Table {
	var from *input.Node
	inherited := catalogName(n.Get("from").Text())
	if override.Is(input.Scalar) {
		from, override = override, nil
		from.Rewrite(func(text string) (string, error) { return expand(text, p.getenv) })
	} else {
		from = p.setting("from", override, n)
	}
	// Plans and reports show where a table is.
	if lakepath.Redact(from.Text()) != from.Text() {
		from.Fail("a location may not hold credentials or a query", "give credentials under storage, or in the environment")
	}
	name := p.setting("name", n)
	t := Table{
		Name:            name.Name(),
		SQLName:         name.Name(),
		From:            locate(p.root, from.Name()),
		To:              p.path(p.setting("to", n), "desired schema"),
		Upstream:        upstream(p.setting("upstream", override, n)),
		Declared:        p.path(p.setting("declared", override, n), "declared schema"),
		Format:          p.setting("format", n).OneOf(known.FormatNames()...),
		Owner:           p.setting("owner", n).Name(),
		Engine:          engine(p.setting("engine", override, n)),
		Aliases:         p.setting("aliases", override, n).Names(),
		LineageComplete: p.setting("lineage_complete", n).Bool(),
		Policy:          p.policy(p.config.Policy, n, override),
		Pos:             n.Pos,
		Keys:            keyPositions(n),
	}
	if t.Engine == "" {
		t.Engine = p.config.Engine
	}
	if name == nil {
		t.Name, t.SQLName = inherited, cmp.Or(catalogName(t.From), inherited)
	}
	parts, catalog := name.Path(), p.config.Catalog
	if qualified := len(parts) > 2 && parts[:1].Key() == nameKey(catalog); catalog != "" && !qualified {
		t.SQLName = catalog + "." + t.SQLName
	}
	return t
}

// upstream checks only the kind of location. The rest is for package registry to say.
func upstream(n *input.Node) string {
	if n.Name() != "" && !strings.HasPrefix(n.Name(), "registry:") {
		n.Fail("upstream must name a subject in a registry", "write it like registry:NAME/orders-value")
	}
	return n.Name()
}

// catalogName returns the table's name in a location such as catalog:prod/shop.orders, or "" if the
// location is of another kind or the name depends on a variable.
func catalogName(location string) string {
	l, err := directory.Parse(location)
	if err != nil || l.IsPattern() || strings.Contains(l.Name.String(), "${") {
		return ""
	}
	return l.Name.String()
}

func keyPositions(n *input.Node) map[string]lakeschema.Position {
	keys := map[string]lakeschema.Position{}
	for _, e := range n.Entries() {
		keys[e.Key.Text()] = e.Key.Pos
	}
	return keys
}

// engine checks the name. Which versions exist is for package ddl to say.
func engine(n *input.Node) string {
	engines := known.EngineNames()
	text := strings.ToLower(n.Name())
	if name, _, _ := strings.Cut(text, "@"); !slices.Contains(engines, name) {
		n.Fail(fmt.Sprintf("unknown engine %q", name), input.Choices(name, engines))
	}
	return text
}

var remote = input.Pattern(`^([A-Za-z][A-Za-z0-9+.-]+:/|catalog:|registry:)`)

// locate joins a relative location to its base, which may be a folder, a URL or catalog:NAME.
func locate(base, location string) string {
	switch {
	case location == "" || remote().MatchString(location) || lakepath.Rooted(location):
		return location
	case remote().MatchString(base):
		return strings.TrimSuffix(base, "/") + "/" + filepath.ToSlash(filepath.Clean(location))
	}
	return filepath.Join(base, location)
}
