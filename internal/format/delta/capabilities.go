package delta

import (
	"fmt"
	"slices"
	"strings"

	"lakeplan/internal/sparktypes"
	"lakeplan/lakeschema"
)

const (
	mappingProperty  = "delta.columnMapping.mode"
	wideningProperty = "delta.enableTypeWidening"
	// A property of this prefix and a feature's name adds that feature to the protocol.
	featurePropertyPrefix = "delta.feature."
)

// capabilities returns what a Delta table allows, given its Protocol and Properties.
func capabilities(t *lakeschema.Table) lakeschema.Capabilities {
	s := settingsOf(t)
	can := lakeschema.Capabilities{
		FieldIDs:      s.mapped(),
		NamesReturn:   !s.mapped(),
		RowDeletes:    true,
		KeysEvolve:    true,
		Nullability:   true,
		Checks:        true,
		Comments:      true,
		DottedNames:   true,
		OwnSchemaOnly: true,
		StreamsStop:   true,
		Features:      s.missing(),
		Follow:        followProperties,
		Store:         storedAs,
		Spells:        func(stored, declared lakeschema.Type, _ string) bool { return stored.Equal(declared) },
		Widens:        s.widens,
	}
	if s.enabled("delta.enableChangeDataFeed") {
		can.Reserved = []string{"_change_type", "_commit_version", "_commit_timestamp"}
	}
	if s.enabled("delta.appendOnly") {
		can.Frozen = "it is append-only; set delta.appendOnly to false for the time of the backfill"
	}
	return can
}

// tableSettings are what capabilities follow from.
type tableSettings struct {
	protocol   lakeschema.Protocol
	properties map[string]string
}

func settingsOf(t *lakeschema.Table) tableSettings {
	s := tableSettings{lakeschema.Protocol{Reader: 1, Writer: 2}, t.Properties}
	if t.Protocol != nil {
		s.protocol = *t.Protocol
	}
	return s
}

// value ignores the case of a property's name, as Delta does.
func (s tableSettings) value(property string) string {
	if value, ok := s.properties[property]; ok {
		return strings.ToLower(value)
	}
	for name, value := range s.properties {
		if strings.EqualFold(name, property) {
			return strings.ToLower(value)
		}
	}
	return ""
}

func (s tableSettings) enabled(property string) bool { return s.value(property) == "true" }

// demands reports whether readers must support a feature, under its final name or its preview's.
func (s tableSettings) demands(feature string) bool {
	return feature == "columnMapping" && s.protocol.Reader == 2 ||
		slices.Contains(s.protocol.ReaderFeatures, feature) || slices.Contains(s.protocol.ReaderFeatures, feature+"-preview")
}

func (s tableSettings) asksForMapping() bool {
	mode := s.value(mappingProperty)
	return mode == "name" || mode == "id"
}

func (s tableSettings) mapped() bool { return s.asksForMapping() && s.demands("columnMapping") }

func (s tableSettings) widening() bool {
	return s.enabled(wideningProperty) && s.demands("typeWidening")
}

// missing returns the features that a plan may have to turn on.
func (s tableSettings) missing() []lakeschema.Feature {
	var features []lakeschema.Feature
	if !s.mapped() {
		features = append(features, lakeschema.Feature{
			Name: "column mapping", Property: mappingProperty, Value: "name",
			ShutsOut: "Readers need column mapping (reader version 2) and writers too (writer version 5). Others refuse the table or, " +
				"as old delta-rs did, read NULLs. So does whatever opens the Parquet files itself or through a symlink manifest: " +
				"new fields and new partition folders get generated names.",
		})
		if s.enabled("delta.enableChangeDataFeed") {
			features[0].ShutsOut += " The change data feed cannot be read across a rename or a drop."
		}
	}
	if !s.widening() {
		features = append(features, s.named(lakeschema.Feature{Name: "type widening", Property: wideningProperty, Value: "true"}, "typeWidening"))
	}
	for _, typed := range typeFeatures {
		if !s.demands(typed.feature) {
			features = append(features, s.named(lakeschema.Feature{
				Name: "the type " + typed.spelt, Property: featurePropertyPrefix + typed.feature, Value: "supported",
				Kinds: []lakeschema.Kind{typed.kind},
			}, typed.feature))
		}
	}
	return features
}

var typeFeatures = []struct {
	kind           lakeschema.Kind
	spelt, feature string
}{
	{lakeschema.Timestamp, "timestamp_ntz", "timestampNtz"},
	{lakeschema.Variant, "variant", "variantType"},
}

// named completes a feature that the protocol lists by name.
func (s tableSettings) named(f lakeschema.Feature, feature string) lakeschema.Feature {
	if !s.demands(feature) {
		f.ShutsOut = fmt.Sprintf("Readers and writers need the table feature %s (reader version 3, writer version 7). Others refuse the table.", feature)
	}
	return f
}

// followProperties raises the protocol as far as the properties need, as a writer does.
func followProperties(t *lakeschema.Table) {
	s := settingsOf(t)
	if s.asksForMapping() {
		s.raise("columnMapping", 2, 5)
	}
	if s.enabled(wideningProperty) {
		s.raise("typeWidening", 3, 7)
	}
	for _, typed := range typeFeatures {
		if s.value(featurePropertyPrefix+typed.feature) != "" {
			s.raise(typed.feature, 3, 7)
		}
	}
	t.Protocol = &s.protocol
	t.Can = capabilities(t)
}

// raise adds a feature to the protocol. Reader version 2 implies column mapping, which version 3 must list.
func (s *tableSettings) raise(feature string, reader, writer int) {
	if s.demands(feature) {
		return
	}
	p, added := &s.protocol, []string{feature}
	if p.Reader == 2 {
		added = append(added, "columnMapping")
	}
	p.Reader, p.Writer = max(p.Reader, reader), max(p.Writer, writer)
	p.ReaderFeatures = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.ReaderFeatures, added))))
	p.WriterFeatures = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.WriterFeatures, added))))
}

func storedAs(t lakeschema.Type) (lakeschema.Type, error) {
	switch t.Kind {
	case lakeschema.UUID:
		return lakeschema.Primitive(lakeschema.String), nil
	case lakeschema.Fixed:
		return lakeschema.Primitive(lakeschema.Binary), nil
	case lakeschema.Time:
		return t, sparktypes.Lacks("Delta", t)
	}
	return sparktypes.Stored("Delta", t)
}

// widens holds the protocol's list of type changes. A table that Iceberg clients read too has only Iceberg's.
func (s tableSettings) widens(from, to lakeschema.Type) bool {
	if from.Kind == lakeschema.Varchar { // only a constraint on a string
		return to.Kind == lakeschema.String || to.Kind == lakeschema.Varchar && to.Length > from.Length
	}
	if !s.widening() {
		return false
	}
	own := !s.enabled("delta.enableIcebergCompatV1") && !s.enabled("delta.enableIcebergCompatV2") && !s.enabled("delta.enableIcebergCompatV3")
	integers := []lakeschema.Kind{lakeschema.Byte, lakeschema.Short, lakeschema.Int, lakeschema.Long}
	switch at := slices.Index(integers, from.Kind); {
	case at >= 0 && to.Kind == lakeschema.Decimal:
		return own && (to.Precision-to.Scale >= 20 || to.Precision-to.Scale >= 10 && from.Kind != lakeschema.Long)
	case at >= 0 && to.Kind == lakeschema.Double:
		return own && from.Kind != lakeschema.Long
	case at >= 0:
		return slices.Index(integers, to.Kind) > at
	case from.Kind == lakeschema.Decimal && to.Kind == lakeschema.Decimal:
		return to.Precision > from.Precision && to.Precision-to.Scale >= from.Precision-from.Scale &&
			(to.Scale == from.Scale || own && to.Scale > from.Scale)
	case from.Kind == lakeschema.Date:
		return own && to.Kind == lakeschema.Timestamp
	}
	return from.Kind == lakeschema.Float && to.Kind == lakeschema.Double
}
