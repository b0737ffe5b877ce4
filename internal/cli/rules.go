package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"lakeplan/internal/input"
	"lakeplan/internal/project"
	"lakeplan/internal/report"
	"lakeplan/lakeschema"
)

func rulesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "rules [ID]",
		Short:   "List every rule, or explain one",
		Long:    "List the rules behind findings and closed gates. With an id, give that rule's reason and remedy.",
		Example: "  lakeplan rules\n  lakeplan rules assumed-table",
		Args:    arguments("[ID]"),

		ValidArgsFunction: offer(false, func(*cobra.Command) []string { return ruleIDs() }),
	}
	format := formatFlag(cmd, "text", "json", "markdown")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		rules := project.Rules()
		if len(args) > 0 {
			i := slices.IndexFunc(rules, func(r lakeschema.Rule) bool { return strings.EqualFold(r.ID, args[0]) })
			if i < 0 {
				return unknownRule(args[0])
			}
			rules = rules[i : i+1]
		}
		switch w := cmd.OutOrStdout(); {
		case format.chosen == "json":
			return report.RulesJSON(w, rules)
		case format.chosen == "markdown":
			return report.RulesMarkdown(w, rules)
		case len(args) > 0:
			return report.RuleText(w, rules[0], style(cmd))
		default:
			return report.RulesText(w, rules, style(cmd))
		}
	}
	return cmd
}

func ruleIDs() (ids []string) {
	for _, r := range project.Rules() {
		ids = append(ids, r.ID)
	}
	return ids
}

func unknownRule(id string) error {
	if near := input.Suggest(id, ruleIDs()); near != "" {
		return fmt.Errorf("there is no rule %q; did you mean %q?", id, near)
	}
	return fmt.Errorf("there is no rule %q; `lakeplan rules` lists them", id)
}
