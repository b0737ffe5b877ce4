// Package rules lists the rules of `lakeplan check` and of compatibility modes. It stands apart from
// package check, so that every command can list them and validate a policy that names them.
package rules

import "lakeplan/lakeschema"

const (
	contracts = "Contracts"
	pulls     = "Pull requests"

	fixed, adjustable = false, true
)

func rule(group, id string, severity lakeschema.Severity, adjustable bool, summary, reason, remedy string) lakeschema.Rule {
	return lakeschema.Rule{ID: id, Group: group, Severity: severity, Adjustable: adjustable, Summary: summary, Reason: reason, Remedy: remedy}
}

// All is the list.
var All = []lakeschema.Rule{
	rule(contracts, "compatibility", lakeschema.Error, fixed, "The schema breaks the table's compatibility mode.",
		"BACKWARD promises that old data can be read with the new schema, and FORWARD that old readers can read new data.",
		"Add an optional field in place of changing one, or change the mode in a pull request of its own."),
	rule(contracts, "compatibility-none", lakeschema.Warning, adjustable, "The compatibility mode is NONE.",
		"Nothing then holds a schema to its earlier versions.", "Choose BACKWARD, FORWARD or FULL."),
	rule(contracts, "compatibility-misread", lakeschema.Warning, adjustable, "Two versions of an Avro schema are compatible, and give a value different meanings.",
		"Avro resolves the stored type and passes over the logical one, so milliseconds are read as microseconds, or cents as thousandths.",
		"Keep the field as it was, and add one with the new logical type."),
	rule(contracts, "version-invalid", lakeschema.Error, adjustable, "A contract has no semantic version.",
		"Consumers tell a breaking change by its version.", "Give `metadata.version` as MAJOR.MINOR.PATCH."),
	rule(contracts, "version-too-low", lakeschema.Error, adjustable, "A contract's version does not rise enough.",
		"A dangerous change needs a MAJOR version, any other change of fields a MINOR one, and comments, quality rules or the SLA a PATCH.",
		"Set the version that the finding prints."),
	rule(contracts, "changelog-missing", lakeschema.Error, adjustable, "The changelog has no entry for the new version.",
		"It is where consumers learn what changed.", "Add the entry that the finding prints."),
	rule(contracts, "contract-id", lakeschema.Error, fixed, "A contract has no id, or that of another.",
		"Consumers and audits refer to a contract by its id.", "Give it a `metadata.name` or `metadata.id` of its own."),
	rule(contracts, "producer-missing", lakeschema.Error, adjustable, "A contract names no producer.",
		"Somebody must answer for its promises.", "Give `spec.producer`."),
	rule(contracts, "consumers-missing", lakeschema.Error, adjustable, "An active contract names no consumer.",
		"Nobody would be asked about a change.", "List them under `spec.consumers`."),
	rule(contracts, "quality-invalid", lakeschema.Error, fixed, "A quality rule does not fit the schema.",
		"Its field is missing, or has a type that the rule cannot test.", "Correct the rule, or remove it with its field."),
	rule(contracts, "deprecation-incomplete", lakeschema.Error, fixed, "A deprecation lacks its date, reason or replacement.",
		"Consumers need all three to move.", "Give `since`, `reason` and `replacement`, which may be `none`."),
	rule(contracts, "contract-deprecated", lakeschema.Warning, adjustable, "A deprecated contract has consumers.",
		"They must leave before it can be archived.", "Tell their owners."),
	rule(contracts, "retirement-skipped", lakeschema.Error, fixed, "A table or contract goes without having been retired.",
		"A contract is deprecated, waits out the cooldown and is archived, each in a pull request of its own. Only then may it be deleted.",
		"Put it back, and take the step that the finding names."),
	rule(contracts, "still-consumed", lakeschema.Error, fixed, "A table that is archived, deleted or renamed has consumers.",
		"Nothing would protect them any more.", "Move them first. For a rename, keep the old name under `aliases`."),
	rule(contracts, "deprecated-use", lakeschema.Error, adjustable, "A consumer begins to read a deprecated field or table.",
		"It would break, or hold up the retirement.", "Read the replacement."),

	rule(pulls, "approval-missing", lakeschema.Error, fixed, "Somebody who must approve has not.",
		"An approval counts only with a comment, for the current commit, and not from the author.",
		"Ask the people named, and run the check again with --reviews."),
	rule(pulls, "base-outdated", lakeschema.Error, fixed, "A gate is crossed on a branch that lacks the target's newer lineage.",
		"The target may have gained a consumer since the branch left it.", "Merge the target into the branch, or rebase it."),
	rule(pulls, "since-backdated", lakeschema.Error, fixed, "A `since` is earlier than the commit that adds it.",
		"It would shorten the cooldown.", "Use the day that the finding prints."),
	rule(pulls, "stage-ahead", lakeschema.Error, fixed, "An intent is at its last stage before the others of its migration.",
		"Changes that share a shadow or a rewrite pass each gate together.", "Raise their stages in one pull request."),
	rule(pulls, "history-missing", lakeschema.Error, fixed, "Git does not hold what is needed to judge a change.",
		"Offline, the state of a table is worked out from the history of its files.",
		"Commit the files and fetch the whole history, or check against the table with --live."),
	rule(pulls, "history-partial", lakeschema.Warning, adjustable, "Part of the history is missing or unreadable.",
		"The verdict rests on what the finding says was assumed.", "Fetch the whole history: `git fetch --unshallow`."),
	rule(pulls, "waiver-added", lakeschema.Warning, fixed, "The pull request adds or extends a waiver.",
		"It opens a gate for a consumer who may still break.", "Have that consumer's owner approve."),
	rule(pulls, "ready-added", lakeschema.Info, fixed, "The pull request lists a consumer as ready.",
		"It speaks for that consumer.", "Have that consumer's owner approve."),
	rule(pulls, "consumer-removed", lakeschema.Warning, fixed, "The pull request removes or narrows a consumer, or changes its owner.",
		"Gates would no longer wait for it.", "Have that consumer's owner approve."),
	rule(pulls, "lineage-hidden", lakeschema.Warning, fixed, "A use leaves lineage without having been fixed.",
		"Its events were deleted, or its file was moved out of sight or can no longer be understood. It still counts for this pull request.",
		"Put the file back, or change the consumer itself."),
	rule(pulls, "settings-changed", lakeschema.Warning, fixed, "The pull request changes settings that the check depends on.",
		"A pull request is judged by the settings of its base. The new ones hold once it is merged.",
		"Have the platform team look at them. If a change here needs them, merge them first, in a pull request of their own."),
	rule(pulls, "config-unread", lakeschema.Warning, adjustable, "The pull request's config names a variable, or lineage outside the repository, that an offline check does not read.",
		"A pull request could otherwise have CI print a secret. The variable takes its default or stays as it is written, and the lineage is left out.",
		"Make sure that it is meant. It is read once it is merged."),
	rule(pulls, "schema-unlisted", lakeschema.Warning, adjustable, "The pull request changes a schema file that the config does not list.",
		"No table follows it, so nothing in it is checked. This is only information unless it is a contract, or lies beside a listed schema.",
		"Add a table whose `to` names it. If it describes no table, policy can turn this rule off."),
	rule(pulls, "schema-unread", lakeschema.Info, adjustable, "A table's desired schema is in a registry, which an offline check does not read.",
		"The pull request leaves the table's `to` and intents alone, but a pass says nothing of the subject's versions.",
		"Run `lakeplan check --live` or `lakeplan drift` where the registry can be reached."),
	rule(pulls, "change-unjudged", lakeschema.Error, adjustable, "The pull request changes a table whose schema is in a registry that was not read.",
		"Nothing shows what the change does, or whether its gates are open.",
		"Check it with --live. Or keep the schema in git, and name the subject under `upstream`."),
	rule(pulls, "table-rewritten", lakeschema.Warning, adjustable, "A new order or partitioning rewrites the table.",
		"It takes no intent, so every gate is judged at once. Writers must pause, and whoever reads the files directly must move.",
		"Make sure that it is meant. Policy can make this an error, or ask for approvals of dangerous changes."),
}
