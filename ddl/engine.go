// Package ddl knows what each engine can do, and turns operations into its statements and jobs.
//
// Each dialect has the same files: _fit says what it can do, _statements spells changes to a table's
// definition, _switch gives a table's name to another, and _guard spells the checks that come first.
// A table format that takes a connector of its own has one more file, such as spark_delta.go.
// Statements on rows come from package rowsql.
package ddl

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"lakeplan/internal/input"
	"lakeplan/internal/known"
	"lakeplan/internal/sqltext"
	"lakeplan/internal/tablename"
	"lakeplan/lakeschema"
)

// release is a version as far as it decides capabilities: 305 for Spark 3.5, 476 for Trino 476.
type release int

// product is a family of engine versions.
type product struct {
	name string
	// tested are the versions that the engine suite runs, newest first.
	tested []string
	// version matches a version. Its groups are the parts of the release.
	version *regexp.Regexp
	oldest  release
	// versions tells a user which versions there are.
	versions string
	client   string
	// dialect serves Iceberg and plain files, and connectors the other formats that it can change.
	dialect    func(engine) dialect
	connectors map[string]connector
}

// products has an entry for each of known.Engines. The first is the default.
var products = []product{
	{
		name: "spark", tested: []string{"4.1", "3.5"},
		version: regexp.MustCompile(`^(\d{1,2})(?:\.(\d{1,2})(?:\.\d{1,3})?)?$`),
		oldest:  303, versions: "give 3.3 or later, as in spark@3.5",
		client:  "spark-sql -f FILE",
		dialect: func(e engine) dialect { return spark{e} },
		connectors: map[string]connector{
			"delta": {tested: []string{"4.1", "3.5"}, dialect: func(e engine) dialect { return sparkDelta{spark{e}} }},
			"hudi":  {tested: []string{"3.5"}, dialect: func(e engine) dialect { return sparkHudi{spark{e}} }},
		},
	},
	{
		name: "trino", tested: []string{"476", "434"},
		version: regexp.MustCompile(`^(\d{1,4})$`),
		oldest:  400, versions: "give 400 or later, as in trino@476",
		client:  "trino --file FILE",
		dialect: func(e engine) dialect { return trino{e} },
	},
	{
		name:    "athena",
		version: regexp.MustCompile(`^(3)$`), versions: "only engine version 3 is known; write athena",
		client:  "aws athena start-query-execution, one statement at a time, each only once the one before has SUCCEEDED",
		dialect: func(e engine) dialect { return athena{e} },
	},
}

// engine is what every dialect knows of itself.
type engine struct {
	lakeschema.Engine
	product *product
	release release
	// sql spells definitions, and query spells everything else. They differ only on Athena.
	sql, query sqltext.Dialect
}

func (e engine) checkNames(names []string) error {
	for _, name := range names {
		if err := e.sql.CheckName(name); err != nil {
			return fmt.Errorf("%s cannot say a name: %w", e, err)
		}
	}
	return nil
}

// checkTables is checkNames for the tables that are not nil, and have a name.
func (e engine) checkTables(tables ...*lakeschema.Table) error {
	for _, t := range tables {
		if t != nil && t.Name != "" {
			if err := e.checkNames(tablename.Parts(t.Name)); err != nil {
				return fmt.Errorf("%w; give the table another with --table", err)
			}
		}
	}
	return nil
}

// cannot returns a refusal that names the engine.
func (e engine) cannot(format string, args ...any) error {
	return fmt.Errorf("%s cannot %s", e, fmt.Sprintf(format, args...))
}

// Lookup returns the engine that spec names, as in "spark", "spark@3.5.6" or "trino@440". Without a
// name it is Spark, and without a version the newest that is tested. Any other version is given
// only what it is known to have had by its release.
func Lookup(spec string) (lakeschema.Engine, error) {
	name, version, versioned := strings.Cut(strings.ToLower(strings.TrimSpace(spec)), "@")
	if name == "" && !versioned {
		name = products[0].name
	}
	if versioned && version == "" {
		return lakeschema.Engine{}, fmt.Errorf("engine %q has no version after the @; write it like spark@3.5", spec)
	}
	if name == Embedded {
		if versioned {
			return lakeschema.Engine{}, errors.New("the embedded engine has no versions; write embedded")
		}
		return lakeschema.Engine{Name: Embedded, Tested: true, Fit: fitEmbedded}, nil
	}
	e, err := resolve(lakeschema.Engine{Name: name, Version: version})
	if err != nil {
		return lakeschema.Engine{}, err
	}
	e.Untried = e.untried()
	e.Fit = func(t *lakeschema.Table, op lakeschema.Op) (lakeschema.Op, error) { return fit(e, t, op) }
	e.Caveat = func(t *lakeschema.Table, op lakeschema.Op) (fault, remedy string) {
		return e.dialectFor(cmp.Or(t, op.Table)).caveat(t, op)
	}
	return e.Engine, nil
}

// Engines returns each tested version of the engines that take SQL, newest first, and each that has none.
func Engines() []lakeschema.Engine {
	var all []lakeschema.Engine
	for _, p := range products {
		specs := []string{p.name}
		for _, version := range p.tested[min(1, len(p.tested)):] {
			specs = append(specs, p.name+"@"+version)
		}
		for _, spec := range specs {
			if e, err := Lookup(spec); err == nil {
				all = append(all, e)
			}
		}
	}
	return all
}

// Client says how to run a file, called FILE, so that the first error stops it. It is empty for Embedded.
func Client(e lakeschema.Engine) string {
	if p := productNamed(e.Name); p != nil {
		return p.client
	}
	return ""
}

func productNamed(name string) *product {
	if i := slices.IndexFunc(products, func(p product) bool { return p.name == name }); i >= 0 {
		return &products[i]
	}
	return nil
}

// resolve finds an engine by its name and version alone, which are all that a saved plan keeps.
func resolve(named lakeschema.Engine) (engine, error) {
	if named.Name == Embedded {
		named = lakeschema.Engine{Name: products[0].name}
	}
	p, text := productNamed(named.Name), known.EngineNamed(named.Name)
	if p == nil {
		return engine{}, fmt.Errorf("unknown engine %q; %s", named.Name, input.Choices(named.Name, known.EngineNames()))
	}
	e := engine{Engine: named, product: p, sql: text.Definitions, query: text.Queries}
	if e.Version == "" && len(p.tested) > 0 {
		e.Version = p.tested[0]
	}
	if e.Version != "" {
		e.release = p.releaseOf(e.Version)
		if e.release == 0 || e.release < p.oldest {
			return engine{}, fmt.Errorf("lakeplan cannot plan for %s version %q; %s", p.name, e.Version, p.versions)
		}
	}
	e.Tested = e.among(p.tested)
	return e, nil
}

// among reports whether the engine's release is that of one of the versions.
func (e engine) among(versions []string) bool {
	return slices.ContainsFunc(versions, func(v string) bool { return e.product.releaseOf(v) == e.release })
}

// releaseOf returns 0 for what is not a version. A part that is left out counts as 0.
func (p *product) releaseOf(version string) release {
	var r release
	if parts := p.version.FindStringSubmatch(version); parts != nil {
		for _, part := range parts[1:] {
			n, _ := strconv.Atoi(part)
			r = r*100 + release(n)
		}
	}
	return r
}
