package config

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"lakeplan/internal/compat"
	"lakeplan/internal/input"
	"lakeplan/lakeschema"
	"lakeplan/lineage"
	"lakeplan/planner"
)

// Role is someone whose approval a change may need.
type Role string

// The roles.
const (
	Producer Role = "producer"
	Consumer Role = "consumer"
	Platform Role = "platform"
)

// Policy is the planner's policy, and the settings of the commands around it. Its maps are shared
// between tables, and must not be changed.
type Policy struct {
	planner.Policy
	// LineageWindow is how far back a dated read shows that lineage covers a table.
	LineageWindow time.Duration
	// Compatibility is a mode such as BACKWARD or FULL_TRANSITIVE, or "" if none was chosen.
	Compatibility string
	// StalledAfter is how long a migration may stay at one stage before drift reports it.
	StalledAfter time.Duration
	// Approvals gives the roles that must approve each class of change.
	Approvals map[planner.Class][]Role
}

// DefaultPolicy returns the settings that hold where a team has chosen none.
func DefaultPolicy() Policy {
	return Policy{Policy: planner.DefaultPolicy(), LineageWindow: lineage.DefaultWindow, StalledAfter: 30 * 24 * time.Hour}
}

var policyKeys = []string{"cooldown", "order", "lineage_window", "warn_depth", "max_depth", "rules", "compatibility", "stalled_after", "approvals"}

// policy returns base with the policies of the holders laid over it, in order.
func (p *parser) policy(base Policy, holders ...*input.Node) Policy {
	for _, holder := range holders {
		n := p.setting("policy", holder).Keys(policyKeys...)
		for _, e := range n.Entries() {
			p.setPolicy(&base, e)
		}
		switch {
		case base.WarnDepth <= base.MaxDepth:
		case n.Get("warn_depth") == nil:
			base.WarnDepth = base.MaxDepth
		default:
			n.Get("warn_depth").Fail(fmt.Sprintf("warn_depth %d is above max_depth %d", base.WarnDepth, base.MaxDepth), "raise max_depth too")
		}
	}
	return base
}

func (p *parser) setPolicy(policy *Policy, e input.Entry) {
	n := e.Value
	if n.Is(input.Null) {
		return
	}
	switch e.Key.Text() {
	case "cooldown":
		policy.Cooldown = n.Duration()
	case "order":
		policy.Order = planner.Order(n.OneOf("append", "strict"))
	case "lineage_window":
		policy.LineageWindow = positive(n)
	case "stalled_after":
		policy.StalledAfter = positive(n)
	case "warn_depth":
		policy.WarnDepth = n.Int(1)
	case "max_depth":
		policy.MaxDepth = n.Int(1)
	case "compatibility":
		policy.Compatibility = n.OneOf(compat.Modes...)
	case "rules":
		policy.Severities = copyOf(policy.Severities)
		for _, rule := range n.Entries() {
			policy.Severities[rule.Key.Name()] = lakeschema.Severity(rule.Value.OneOf("error", "warning", "info", "off"))
			p.config.ruleKeys = append(p.config.ruleKeys, ruleKey{rule.Key.Name(), rule.Key.Pos})
		}
	case "approvals":
		policy.Approvals = copyOf(policy.Approvals)
		for _, class := range n.Keys("safe", "caution", "dangerous").Entries() {
			var roles []Role
			for _, item := range class.Value.OneOrMore() {
				if role := Role(item.OneOf("producer", "consumer", "platform")); !slices.Contains(roles, role) {
					roles = append(roles, role)
				}
			}
			policy.Approvals[planner.Class(class.Key.Text())] = roles
		}
	}
}

func positive(n *input.Node) time.Duration {
	d := n.Duration()
	if d == 0 {
		n.Fail("this duration cannot be 0", "give one such as 30d")
	}
	return d
}

func copyOf[K comparable, V any](m map[K]V) map[K]V {
	copied := map[K]V{}
	maps.Copy(copied, m)
	return copied
}

type ruleKey struct {
	id  string
	pos lakeschema.Position
}

// CheckRules reports a policy that names a rule which is not among rules, or is not adjustable. The
// caller gives the rules of every command.
func (c *Config) CheckRules(rules []lakeschema.Rule) error {
	adjustable := map[string]bool{}
	var ids []string
	for _, rule := range rules {
		adjustable[rule.ID] = rule.Adjustable
		ids = append(ids, rule.ID)
	}
	for _, key := range c.ruleKeys {
		switch may, known := adjustable[key.id]; {
		case !known:
			remedy := "`lakeplan rules` lists them"
			if near := input.Suggest(key.id, ids); near != "" {
				remedy = fmt.Sprintf("did you mean %q?", near)
			}
			return &lakeschema.InputError{Pos: key.pos, Problem: fmt.Sprintf("unknown rule %q", key.id), Remedy: remedy}
		case !may:
			return &lakeschema.InputError{Pos: key.pos, Problem: fmt.Sprintf("a policy cannot change the rule %q", key.id), Remedy: "remove the line, and see `lakeplan rules " + key.id + "` for the way forward"}
		}
	}
	return nil
}
