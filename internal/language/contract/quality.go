package contract

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // so that a time zone is valid on every machine or on none

	"lakeplan/internal/input"
	"lakeplan/lakeschema"
)

func sla(n *input.Node) lakeschema.SLA {
	n.Keys("max_latency", "min_completeness", "ready_by", "time_zone")
	s := lakeschema.SLA{
		MaxLatency:      n.Get("max_latency").Duration(),
		MinCompleteness: input.Parsed(n.Get("min_completeness"), parseShare),
		ReadyBy:         input.Parsed(n.Get("ready_by"), parseClock),
		TimeZone:        n.Get("time_zone").Name(),
	}
	if s.MaxLatency == 0 {
		n.Get("max_latency").Fail("no table can keep a max_latency of 0", "give a duration such as 5m, or remove it")
	}
	if _, err := time.LoadLocation(s.TimeZone); err != nil || s.TimeZone == "Local" {
		n.Get("time_zone").Fail(fmt.Sprintf("unknown time zone %q", s.TimeZone), "use an IANA name such as Europe/Berlin")
	}
	return s
}

func parseShare(text string) (float64, error) {
	digits, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	if percent {
		digits = strings.TrimSpace(digits) + "e-2"
	}
	share, err := strconv.ParseFloat(digits, 64)
	if err == nil && share >= 0 && share <= 1 {
		return share, nil
	}
	return 0, fmt.Errorf("%q is not a share from 0 to 1; write it like 0.999 or 99.9%%", text)
}

func parseClock(text string) (string, error) {
	t, err := time.Parse("15:04", strings.TrimSpace(text))
	if err != nil {
		return "", fmt.Errorf("%q is not a time of day; write it like 06:30, with any zone under time_zone", text)
	}
	return t.Format("15:04"), nil
}

var qualityKinds = []string{"not_null", "unique", "range", "allowed_keys"}

func quality(list *input.Node) []lakeschema.QualityRule {
	var rules []lakeschema.QualityRule
	for _, n := range list.Items() {
		n.Keys(slices.Concat(qualityKinds, []string{"min", "max", "keys"})...)
		i := slices.IndexFunc(qualityKinds, func(kind string) bool { return n.Entry(kind).Key != nil })
		if i < 0 {
			n.Fail("the quality rule does not say what to check", "give the field under one of: "+strings.Join(qualityKinds, ", "))
			continue
		}
		kind := qualityKinds[i]
		rule := lakeschema.QualityRule{Kind: lakeschema.QualityKind(kind), Path: n.Need(kind, "order_id").Path(), Pos: n.Pos}
		switch rule.Kind {
		case lakeschema.Range:
			rule.Min, rule.Max = bounds(n.Keys(kind, "min", "max"))
		case lakeschema.AllowedKeys:
			keys := n.Keys(kind, "keys").Need("keys", "[color, size]")
			for _, key := range keys.OneOrMore() {
				rule.Keys = append(rule.Keys, key.Text())
			}
			if len(rule.Keys) == 0 {
				keys.Fail("no key is allowed", "list at least one")
			}
		default:
			n.Keys(kind)
		}
		rules = append(rules, rule)
	}
	return rules
}

func bounds(n *input.Node) (low, high string) {
	low, high = n.Get("min").Name(), n.Get("max").Name()
	lowKind, lowValue := bound(n.Get("min"))
	highKind, highValue := bound(n.Get("max"))
	switch {
	case low == "" && high == "":
		n.Fail("the range has no bounds", "add min, max or both")
	case lowValue == nil || highValue == nil:
	case lowKind != highKind:
		n.Fail(fmt.Sprintf("min is a %s and max a %s", lowKind, highKind), "give both in the field's type")
	case lowValue.Cmp(highValue) > 0:
		n.Fail(fmt.Sprintf("min %s is above max %s", low, high), "swap them")
	}
	return low, high
}

var number = input.Pattern(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?$`)

// bound returns a bound's kind, and a value by which it can be compared with another of that kind.
func bound(n *input.Node) (kind string, value *big.Rat) {
	text := n.Name()
	if number().MatchString(text) {
		value, _ = new(big.Rat).SetString(text)
		return "number", value
	}
	for _, layout := range []string{time.DateOnly, time.DateTime, "2006-01-02T15:04:05", time.RFC3339} {
		if t, err := time.Parse(layout, text); err == nil {
			return "time", big.NewRat(t.UnixMicro(), 1)
		}
	}
	n.Fail(fmt.Sprintf("%q cannot bound a range", text), "give a number, a date or a timestamp")
	return "", nil
}
