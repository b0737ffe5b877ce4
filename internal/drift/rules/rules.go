// Package rules lists the rules of `lakeplan drift`. It stands apart from package drift, so that
// every command can list them and validate a policy that names them.
package rules

import "lakeplan/lakeschema"

// The ids.
const (
	Drifted            = "schema-drifted"
	Missing            = "table-missing"
	Unmanaged          = "table-unmanaged"
	Unreadable         = "table-unreadable"
	Outdated           = "metadata-outdated"
	NameDiffers        = "table-name-differs"
	TopicAhead         = "topic-ahead"
	Replaced           = "field-replaced"
	Writer             = "writer-drifted"
	Stalled            = "migration-stalled"
	DeprecationDue     = "deprecation-due"
	DeprecationOverdue = "deprecation-overdue"
	WaiverDue          = "waiver-due"
	WaiverOverdue      = "waiver-overdue"
	Latency            = "sla-latency"
	ReadyBy            = "sla-ready-by"
	Completeness       = "sla-completeness"
	NotNull            = "sla-not-null"
)

const fixed, adjustable = false, true

func rule(id string, severity lakeschema.Severity, adjustable bool, summary, reason, remedy string) lakeschema.Rule {
	return lakeschema.Rule{ID: id, Group: "Drift", Severity: severity, Adjustable: adjustable, Summary: summary, Reason: reason, Remedy: remedy}
}

// All is the list.
var All = []lakeschema.Rule{
	rule(Drifted, lakeschema.Error, fixed, "A table differs from its desired schema, and no intent explains it.",
		"Either someone changed the table outside git, or a merged change has not been run.",
		"Run the table's plan, or change the desired schema to what the table is."),
	rule(Missing, lakeschema.Error, fixed, "Nothing is at a table's location.",
		"The table was dropped or moved, or has not been created.", "Correct `from`, or run the table's plan to create it."),
	rule(Unmanaged, lakeschema.Warning, adjustable, "A table in a warehouse is not in the config.",
		"Nothing checks its schema or protects its consumers.", "Write its desired schema with `lakeplan inspect --format sql`, and list it under `tables`."),
	rule(Unreadable, lakeschema.Error, fixed, "A table, its desired schema or a warehouse could not be read.",
		"Nothing is known of it, so it does not count as in sync.", "Follow the error."),
	rule(Outdated, lakeschema.Error, adjustable, "A table's `from` names a metadata file, and the newest in its folder has other fields.",
		"The report is about the table as it once was.", "Name the table's folder, or the file that its catalog has now."),
	rule(NameDiffers, lakeschema.Warning, adjustable, "A table's desired schema names another table.",
		"The config may pair the table with the wrong file, and a plan would then give it that table's columns.",
		"Correct `to`, or the name in the file. If it is another name of this table, list it under the table's aliases."),
	rule(TopicAhead, lakeschema.Warning, adjustable, "The latest schema of a table's topic has moved ahead of the table.",
		"A writer drops a field that the table lacks, fails on a value that it cannot hold, and writes NULL for one that is no longer sent.",
		"Change the desired schema and run its plan. If the table is meant to differ, name that version in `upstream`, as SUBJECT@VERSION."),
	rule(Replaced, lakeschema.Warning, adjustable, "A field's name has passed to another field, as when it is dropped and added again.",
		"The schema is what git says, but readers no longer get the old values.", "Rename the fields back, or fill the new one from an earlier snapshot."),
	rule(Writer, lakeschema.Error, adjustable, "The newest Parquet files leave out a field that git has, or bring one that is not declared.",
		"New rows read as NULL, or hold values that no reader sees.", "Repair the writer, or change the desired schema."),
	rule(Stalled, lakeschema.Error, adjustable, "A migration has not moved for longer than `stalled_after`.",
		"Writers fill two fields, and readers cannot tell which to trust.", "Run its next phase, open the gate that holds it, or call it off."),
	rule(DeprecationDue, lakeschema.Warning, adjustable, "The cooldown of a deprecated field or table is over.",
		"It may go once nobody uses it.", "Raise the intent to `stage: contract` and run the plan, or archive the contract."),
	rule(DeprecationOverdue, lakeschema.Error, adjustable, "A deprecated field or table is still there, `stalled_after` past its cooldown.",
		"A deprecation that never ends teaches consumers to ignore the next.", "Move its consumers and finish it, or take the deprecation back."),
	rule(WaiverDue, lakeschema.Warning, adjustable, "A waiver ends within a week.",
		"The gate that it holds open will close.", "Finish the change, or ask the consumer's owner for a new date."),
	rule(WaiverOverdue, lakeschema.Error, adjustable, "A waiver has ended, and the change that it was for is not finished.",
		"The gate that it held open is closed again.", "Move the consumer, or ask its owner for a new date."),
	rule(Latency, lakeschema.Error, adjustable, "The last commit is older than the contract's `max_latency`.",
		"Consumers read stale data. Compactions, deletes and DDL do not count as commits.", "Look at the producer's job."),
	rule(ReadyBy, lakeschema.Error, adjustable, "The day's data was not committed by the contract's `ready_by`.",
		"Consumers that start then read yesterday's data.", "Look at the producer's job."),
	rule(Completeness, lakeschema.Error, adjustable, "A column has a value in fewer rows than the contract's `min_completeness`.",
		"The files' NULL counts prove it.", "Repair the writer, then fill the rows."),
	rule(NotNull, lakeschema.Error, adjustable, "A field that the contract requires holds NULLs.",
		"The files' NULL counts prove it.", "Repair the writer, then fill the rows."),
}
