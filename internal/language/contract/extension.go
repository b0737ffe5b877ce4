package contract

import (
	"cmp"
	"slices"
	"strings"

	"lakeplan/internal/input"
	"lakeplan/internal/intents"
	"lakeplan/internal/known"
	"lakeplan/internal/language/schemafile"
	"lakeplan/lakeschema"
)

// Extension is the key under which a contract in another standard holds what that has no place
// for. Its keys are written as in lakeplan's own contracts.
const Extension = "lakeplan"

// extensionKeys gives each key's place in lakeplan's own contracts, by which Contract.Keys knows it.
var extensionKeys = []string{
	"metadata.changelog", "metadata.deprecation", "spec.producer", "spec.owner", "spec.consumers",
	"spec.format", "spec.schema.partition", "spec.sla", "spec.quality", "spec.intents",
}

// extend lays an Extension, which may be absent, over a table that has its Fields and its Contract.
// Quality rules and intents add up. own are further keys, which the caller reads.
func extend(t *lakeschema.Table, n *input.Node, own ...string) error {
	if n == nil {
		return nil
	}
	c := t.Contract
	for _, place := range extensionKeys {
		key := place[strings.LastIndexByte(place, '.')+1:]
		own = append(own, key)
		Locate(c, place, n, key)
	}
	n.Keys(own...)
	c.Changelog = cmp.Or(changelog(n.Get("changelog")), c.Changelog)
	c.Deprecation = cmp.Or(deprecation(n.Get("deprecation")), c.Deprecation)
	c.Producer, c.Owner = cmp.Or(n.Get("producer").Name(), c.Producer), cmp.Or(n.Get("owner").Name(), c.Owner)
	listed, names := consumers(n.Get("consumers")), schemafile.FoldedSet{}
	for _, consumer := range listed {
		names.Add(consumer.Name)
	}
	c.Consumers = append(slices.DeleteFunc(c.Consumers, func(other lakeschema.Consumer) bool { return names.Has(other.Name) }), listed...)
	promised := sla(n.Get("sla"))
	promised.MaxLatency = cmp.Or(promised.MaxLatency, c.SLA.MaxLatency)
	if n.Get("sla") != nil {
		c.SLA = promised
	}
	c.Quality = append(c.Quality, quality(n.Get("quality"))...)
	t.Format = cmp.Or(n.Get("format").OneOf(known.FormatNames()...), t.Format)
	if levels, stated := partition(n.Get("partition"), t.Fields); stated {
		t.Partition, t.PartitionStated = levels, true
	}
	if c.Status == lakeschema.Active && c.Deprecation != (lakeschema.Deprecation{}) {
		n.Entry("deprecation").Key.Fail("an active contract has a deprecation", "set its status to deprecated, or remove it")
	}
	if err := n.Err(); err != nil {
		return err
	}
	more, err := intents.FromNode(n.Get("intents"))
	if err == nil && len(more) > 0 {
		c.Intents, err = intents.Merge(c.Intents, more)
	}
	return err
}

// FormatExtension returns the lines of an Extension that holds all that it can of t, or none.
func FormatExtension(t *lakeschema.Table) []string {
	c := cmp.Or(t.Contract, &lakeschema.Contract{})
	l := formatMetadata("", &lakeschema.Contract{Changelog: c.Changelog, Deprecation: c.Deprecation})
	l.text("owner", c.Owner)
	l.block("consumers", each(c.Consumers, formatConsumer))
	l.text("format", t.Format)
	if levels, ok := formatPartition(t); ok {
		l.raw("partition", input.QuoteList(levels))
	}
	l.block("sla", formatSLA(c.SLA))
	l.block("quality", each(c.Quality, formatRule))
	l.block("intents", each(c.Intents, intents.Format))
	return l
}

// Locate records that a key of n, if it is there, stands for a place in lakeplan's own contracts.
func Locate(c *lakeschema.Contract, place string, n *input.Node, key string) {
	if found := n.Entry(key).Key; found != nil {
		c.Keys[place] = found.Pos
	}
}

// Status reads another standard's word for a contract's place in its life. A draft counts as active.
func Status(n *input.Node) lakeschema.Status {
	switch strings.ToLower(strings.TrimSpace(n.Text())) {
	case "deprecated":
		return lakeschema.Deprecated
	case "retired", "archived":
		return lakeschema.Archived
	}
	return lakeschema.Active
}
