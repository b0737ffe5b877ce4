package planner

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"lakeplan/lakeschema"
	"lakeplan/lineage"
)

// warnOfUnmatched reports each `ready` and waiver that seems meant for a consumer for whom a gate
// waits, and does not reach it. A near miss never counts as a match: approvals go by the exact name.
func (p *planning) warnOfUnmatched() {
	if p.Usage == nil {
		return
	}
	for i := range p.Intents {
		intent := &p.Intents[i]
		for _, name := range intent.Ready {
			p.warnOfStranger(intent, name, "`ready` has "+name)
		}
		if intent.Verb == lakeschema.Waive && !p.expired(intent) && !strings.EqualFold(intent.Consumer, lakeschema.UnknownConsumer) {
			p.warnOfStranger(intent, intent.Consumer, "a waiver is for "+intent.Consumer)
			p.warnOfWaivedPath(intent)
		}
	}
}

// warnOfStranger says nothing once no gate waits, since a consumer that has been fixed may leave lineage.
func (p *planning) warnOfStranger(intent *lakeschema.Intent, name, where string) {
	if slices.ContainsFunc(p.Usage.Uses, func(use lineage.Use) bool { return strings.EqualFold(use.Consumer, name) }) {
		return
	}
	var waiting, meant consumerSet
	for _, d := range p.duties {
		if use := (lineage.Use{Consumer: d.Consumer}); !d.Settled && d.Path.Overlaps(intent.Path) {
			if waiting.add(use); mayMean(name, d) {
				meant.add(use)
			}
		}
	}
	if len(waiting.names) == 0 {
		return
	}
	message := fmt.Sprintf("%s, which is no consumer of the table", where)
	if len(meant.names) > 0 {
		message += fmt.Sprintf("; did you mean %s?", some(meant.names, "or"))
	} else {
		message += "; the change waits for " + some(waiting.names, "and")
	}
	p.unmatched(intent, message, "Write the consumer's name as the plan prints it, or remove this one.")
}

// mayMean reports whether name is the consumer's file, its owner, or its name with more or less around it.
func mayMean(name string, d Duty) bool {
	stem := func(file string) string {
		base := path.Base(strings.ReplaceAll(strings.ToLower(file), `\`, "/"))
		return strings.TrimSuffix(base, path.Ext(base))
	}
	return stem(name) == stem(d.Consumer) || d.Pos.File != "" && stem(name) == stem(d.Pos.File) || strings.EqualFold(name, d.Owner) ||
		strings.HasSuffix(strings.ToLower(name), "."+strings.ToLower(d.Consumer))
}

// warnOfWaivedPath reports a waiver of a field that neither schema has, whose consumer is waited for.
func (p *planning) warnOfWaivedPath(waiver *lakeschema.Intent) {
	if p.table.Field(waiver.Path) != nil || p.Desired.Field(waiver.Path) != nil {
		return
	}
	var paths []string
	for _, d := range p.duties {
		if !strings.EqualFold(d.Consumer, waiver.Consumer) {
			continue
		} else if d.Settled {
			return // the path may be a shadow's
		} else if len(d.Path) > 0 {
			paths = appendNew(paths, d.Path.String())
		}
	}
	if len(paths) > 0 {
		p.unmatched(waiver, fmt.Sprintf("the waiver for %s is about %s, which is no field of the table", waiver.Consumer, waiver.Path),
			fmt.Sprintf("Name %s, or remove the waiver.", some(paths, "or")))
	}
}

func (p *planning) unmatched(intent *lakeschema.Intent, message, fix string) {
	p.findings = append(p.findings, lakeschema.Finding{Rule: "confirmation-unmatched", Path: intent.Path, Pos: intent.Pos, Message: message, Fix: fix})
}
