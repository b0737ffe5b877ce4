// Package odcs reads and writes contracts in version 3 of the Open Data Contract Standard.
package odcs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"lakeplan/internal/input"
	"lakeplan/internal/language/contract"
	"lakeplan/internal/language/schemafile"
	"lakeplan/internal/nesting"
	"lakeplan/lakeschema"
)

// Language is the Origin.Language of what this package reads.
const Language = "odcs"

// Read reads a contract. The table is its only object, or the one that opts names. What the standard
// has no place for stands in the custom property lakeplan, of the contract or of the object.
func Read(root *input.Node, opts schemafile.Options) (*lakeschema.Table, error) {
	if version := root.Need("apiVersion", "v3.1.0"); strings.HasPrefix(version.Text(), "3.") {
		version.Fail("ODCS writes its version with a v", "write apiVersion: v"+version.Text())
	} else if !strings.HasPrefix(version.Text(), "v3.") {
		version.Fail(fmt.Sprintf("ODCS %s is not supported", version.Text()), "convert the contract to version 3")
	}
	object, err := choose(root, opts)
	if err != nil {
		return nil, err
	}
	c := &lakeschema.Contract{
		ID: root.Get("id").Name(), Version: root.Get("version").Name(), Status: contract.Status(root.Get("status")), Producer: producer(root),
		Keys: map[string]lakeschema.Position{},
	}
	for place, key := range map[string]string{
		"metadata.id": "id", "metadata.version": "version", "metadata.status": "status", "spec.producer": "team", "spec.sla": "slaProperties",
	} {
		contract.Locate(c, place, root, key)
	}
	m := mapper{zone: agreed(root, zones), wide: agreed(root, wideTypes)}
	t := &lakeschema.Table{Name: tableName(object), Pos: object.Pos, Contract: c, Origin: lakeschema.Origin{Language: Language}}
	if len(object.Get("properties").Items()) == 0 {
		object.Fail(fmt.Sprintf("%s lists no properties", t.Name), "list them, or name the schema that defines them as the source; lakeplan does not fetch authoritativeDefinitions")
	}
	t.Fields = m.properties(object, nil)
	m.Unchecked(object.Get("quality").Items()...)
	m.serviceLevels(c, root, object)
	extensions := []*input.Node{extension(root), extension(object)}
	if cmp.Or(extensions[0].Get("partition"), extensions[1].Get("partition")) == nil {
		m.partition(t)
	}
	return m.Conclude(t, root, extensions)
}

func physicalName(n *input.Node) string {
	return cmp.Or(n.Get("physicalName").Text(), n.Get("name").Text())
}

func tableName(object *input.Node) string {
	name := physicalName(object)
	if _, err := lakeschema.ParsePath(name); err != nil {
		return lakeschema.Path{name}.String()
	}
	return name
}

// choose finds an object by its name, or else by its physical name.
func choose(root *input.Node, opts schemafile.Options) (*input.Node, error) {
	objects := root.Get("schema").Items()
	var names, physical []string
	for _, n := range objects {
		names, physical = append(names, n.Need("name", "orders").Text()), append(physical, physicalName(n))
	}
	if err := root.Err(); err != nil {
		return nil, err
	}
	i, err := opts.Choose(root.Pos.File, "object", names, nil)
	if err != nil {
		var otherErr error
		if i, otherErr = opts.Choose(root.Pos.File, "object", physical, nil); otherErr != nil {
			return nil, err
		}
	}
	return objects[i], nil
}

func extension(n *input.Node) *input.Node {
	for _, custom := range n.Get("customProperties").Items() {
		if custom.Get("property").Text() == contract.Extension {
			return custom.Get("value")
		}
	}
	return nil
}

// producer returns the team's name. Version 3.0 has only its members, so there the owner stands in.
func producer(root *input.Node) string {
	members := root.Get("team")
	if members.Is(input.Map) {
		if name := members.Get("name").Text(); name != "" {
			return name
		}
		members = members.Get("members")
	}
	for _, member := range members.Items() {
		if strings.Contains(strings.ToLower(member.Get("role").Text()), "owner") && member.Get("dateOut") == nil {
			return member.Get("username").Text()
		}
	}
	return ""
}

// zones says what the bare word timestamp means on each type of server that has one meaning for it.
var zones = map[string]schemafile.Zone{
	"databricks": schemafile.Zoned, "bigquery": schemafile.Zoned,
	"postgres": schemafile.Unzoned, "postgresql": schemafile.Unzoned, "redshift": schemafile.Unzoned, "snowflake": schemafile.Unzoned,
	"trino": schemafile.Unzoned, "presto": schemafile.Unzoned, "athena": schemafile.Unzoned, "duckdb": schemafile.Unzoned, "oracle": schemafile.Unzoned,
}

// widths says which names mean 64 bits on a server, where they mean fewer in Spark.
type widths struct{ floats, integers bool }

var wideTypes = map[string]widths{
	"bigquery": {floats: true, integers: true}, "snowflake": {floats: true, integers: true},
	"postgres": {floats: true}, "postgresql": {floats: true}, "redshift": {floats: true}, "sqlserver": {floats: true},
}

// respell gives Spark's name for a physical type.
func (w widths) respell(physical string) string {
	switch name := strings.ToLower(physical); {
	case w.floats && name == "float":
		return "double"
	case w.integers && slices.Contains([]string{"int", "integer", "smallint", "tinyint"}, name):
		return "bigint"
	}
	return physical
}

// agreed returns what holds for all the servers by their type, or else the zero value.
func agreed[T comparable](root *input.Node, byType map[string]T) T {
	var all, unknown T
	for i, server := range root.Get("servers").Items() {
		own := byType[strings.ToLower(server.Get("type").Text())]
		if i > 0 && own != all {
			return unknown
		}
		all = own
	}
	return all
}

// serviceLevels takes the shortest latency that is about this object, or about none in particular.
func (m *mapper) serviceLevels(c *lakeschema.Contract, root, object *input.Node) {
	for _, level := range root.Get("slaProperties").Items() {
		owner, _, qualified := strings.Cut(cmp.Or(level.Get("element"), root.Get("slaDefaultElement")).Text(), ".")
		isOwner := func(n *input.Node) bool { return owner == n.Get("name").Text() || owner == physicalName(n) }
		if qualified && !isOwner(object) && slices.ContainsFunc(root.Get("schema").Items(), isOwner) {
			continue
		}
		var latency time.Duration
		if property := strings.ToLower(level.Get("property").Text()); property == "latency" || property == "ly" {
			latency, _ = input.ParseDuration(level.Get("value").Text() + level.Get("unit").Text())
		}
		if latency == 0 {
			m.Unchecked(level)
		} else if c.SLA.MaxLatency == 0 || latency < c.SLA.MaxLatency {
			c.SLA.MaxLatency = latency
		}
	}
}

// partition states the partitioning if any property is marked. The standard has no transforms, and
// nobody partitions by a timestamp's exact value, so with one of those it stays unstated.
func (m *mapper) partition(t *lakeschema.Table) {
	slices.SortStableFunc(m.keys, func(a, b partitionKey) int { return a.position - b.position })
	var levels []lakeschema.PartitionField
	for _, key := range m.keys {
		f := t.Field(key.path)
		if f == nil {
			return
		}
		if f.Type.Nested() || strings.HasPrefix(string(f.Type.Kind), "timestamp") || nesting.InCollection(t.Fields, key.path) {
			m.NoteAt(schemafile.PromiseUnchecked, f.Pos, "%s is marked as partitioned, which does not say by what transform, so the partitioning is left as it is; state it under the custom property lakeplan", key.path)
			return
		}
		levels = append(levels, lakeschema.PartitionField{Source: key.path, Transform: lakeschema.Identity})
	}
	t.Partition, t.PartitionStated = levels, len(levels) > 0
}
