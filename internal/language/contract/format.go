package contract

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"lakeplan/internal/input"
	"lakeplan/internal/intents"
	"lakeplan/lakeschema"
)

// Format writes a table as a contract that Parse reads back with no change. Field ids and whatever
// else only a live table has are left out, and so is a partitioning that a contract cannot spell.
func Format(t *lakeschema.Table) string {
	c := t.Contract
	if c == nil {
		c = &lakeschema.Contract{}
	}
	var spec, schema, root lines
	spec.text("producer", c.Producer)
	spec.text("owner", c.Owner)
	spec.block("consumers", each(c.Consumers, formatConsumer))
	spec.text("format", t.Format)
	schema.block("fields", formatFields(t.Fields, t.Live))
	if levels, ok := formatPartition(t); ok {
		schema.raw("partition", input.QuoteList(levels))
	}
	spec.block("schema", schema)
	spec.block("sla", formatSLA(c.SLA))
	spec.block("quality", each(c.Quality, formatRule))
	spec.block("intents", each(c.Intents, intents.Format))
	root.raw("apiVersion", "v1")
	root.raw("kind", "DataContract")
	root.block("metadata", formatMetadata(t.Name, c))
	root.block("spec", spec)
	return strings.Join(root, "\n") + "\n"
}

// lines are the lines of a YAML map or list.
type lines []string

func (l *lines) raw(key, value string) { *l = append(*l, key+": "+value) }

func (l *lines) text(key, value string) {
	if value != "" {
		l.raw(key, input.Quote(value))
	}
}

func (l *lines) block(key string, body lines) {
	if len(body) > 0 {
		*l = append(*l, key+":")
	}
	for _, line := range body {
		*l = append(*l, "  "+line)
	}
}

func (l lines) flow() string { return "{" + strings.Join(l, ", ") + "}" }

func each[T any](items []T, format func(T) string) (list lines) {
	for _, item := range items {
		list = append(list, "- "+format(item))
	}
	return list
}

func formatMetadata(name string, c *lakeschema.Contract) (l lines) {
	if c.ID != name {
		l.text("id", c.ID)
	}
	l.text("name", name)
	if strings.Count(c.Version, ".") == 2 && strings.Trim(c.Version, "0123456789.") == "" && !strings.HasPrefix(c.Version, ".") {
		l.raw("version", c.Version)
	} else {
		l.text("version", c.Version)
	}
	if c.Status != lakeschema.Active {
		l.text("status", string(c.Status))
	}
	var deprecation lines
	if !c.Deprecation.Since.IsZero() {
		deprecation.raw("since", c.Deprecation.Since.Format(time.DateOnly))
	}
	deprecation.text("reason", c.Deprecation.Reason)
	deprecation.text("replacement", c.Deprecation.Replacement)
	l.block("deprecation", deprecation)

	body, ended := strings.CutSuffix(c.Changelog, "\n")
	entries := strings.Split(body, "\n")
	if slices.ContainsFunc(entries, func(entry string) bool {
		return !strings.HasPrefix(entry, "- ") || strings.IndexFunc(entry, func(r rune) bool { return !strconv.IsPrint(r) }) >= 0
	}) {
		l.text("changelog", c.Changelog)
		return l
	}
	header := len(l)
	l.block("changelog", entries)
	if l[header] += " |"; !ended {
		l[header] += "-"
	}
	return l
}

func formatConsumer(c lakeschema.Consumer) string {
	var l lines
	l.text("name", c.Name)
	l.text("owner", c.Owner)
	if len(c.Reads) > 0 {
		paths := make([]string, len(c.Reads))
		for i, path := range c.Reads {
			if paths[i] = path.String(); len(path) == 0 {
				paths[i] = "*"
			}
		}
		l.raw("reads", input.QuoteList(paths))
	}
	if c.Streaming {
		l.raw("streaming", "true")
	}
	if len(l) == 1 {
		return input.Quote(c.Name)
	}
	return l.flow()
}

func formatFields(fields []lakeschema.Field, live bool) (list lines) {
	for _, f := range fields {
		var l lines
		l.raw("name", input.Quote(f.Name))
		l = append(l, formatField(f, live)...)
		if !f.Type.Nested() {
			list = append(list, "- "+l.flow())
			continue
		}
		list = append(list, "- "+l[0])
		for _, line := range l[1:] {
			list = append(list, "  "+line)
		}
	}
	return list
}

// formatField gives a field's keys but its name. A live table states every comment, even an empty
// one; its contract leaves those open.
func formatField(f lakeschema.Field, live bool) (l lines) {
	var children lines
	if f.Type.Kind == lakeschema.Struct {
		children.block("fields", formatFields(f.Type.Fields, live))
	} else {
		for _, child := range f.Type.Fields {
			if child.Name == lakeschema.Key || live && child.Null == lakeschema.Optional {
				child.Null = lakeschema.Unstated
			}
			if body := formatField(child, live); len(body) == 1 {
				children.text(child.Name, child.Type.String())
			} else {
				children.block(child.Name, body)
			}
		}
	}
	if len(children) > 0 {
		l.text("type", f.Type.Name())
	} else {
		l.text("type", f.Type.String())
	}
	if f.Null != lakeschema.Unstated {
		l.raw("required", strconv.FormatBool(f.Null == lakeschema.Required))
	}
	if f.Doc != "" || f.DocStated && !live {
		l.raw("doc", input.Quote(f.Doc))
	}
	if len(f.Aliases) > 0 {
		l.raw("aliases", input.QuoteList(f.Aliases))
	}
	l.text("default", f.Default)
	l.text("initial_default", f.InitialDefault)
	return append(l, children...)
}

func formatPartition(t *lakeschema.Table) (levels []string, ok bool) {
	for _, level := range t.Partition {
		text := level.String()
		if name, width, has := strings.Cut(level.Transform, "["); has {
			text = name + "(" + strings.TrimSuffix(width, "]") + ", " + level.Source.String() + ")"
		}
		if back, err := parseLevel(text); err != nil || !back.Equal(level) || t.Field(level.Source) == nil {
			return nil, false
		}
		levels = append(levels, text)
	}
	return levels, t.PartitionStated || len(levels) > 0
}

func formatSLA(s lakeschema.SLA) (l lines) {
	if s.MaxLatency > 0 {
		l.raw("max_latency", input.FormatDuration(s.MaxLatency))
	}
	if s.MinCompleteness > 0 {
		l.raw("min_completeness", strconv.FormatFloat(s.MinCompleteness, 'f', -1, 64))
	}
	l.text("ready_by", s.ReadyBy)
	l.text("time_zone", s.TimeZone)
	return l
}

func formatRule(rule lakeschema.QualityRule) string {
	var l lines
	l.text(string(rule.Kind), rule.Path.String())
	for _, bound := range [][2]string{{"min", rule.Min}, {"max", rule.Max}} {
		if number().MatchString(bound[1]) {
			l.raw(bound[0], bound[1])
		} else {
			l.text(bound[0], bound[1])
		}
	}
	if len(rule.Keys) > 0 {
		l.raw("keys", input.QuoteList(rule.Keys))
	}
	return l.flow()
}
