package iceberg

import "lakeplan/lakeschema"

const (
	ruleUnconfirmed     = "metadata-unconfirmed"
	ruleGuess           = "metadata-guessed"
	ruleStaleHint       = "stale-version-hint"
	ruleDeletesUnknown  = "deletes-unknown"
	ruleManifestsUnread = "manifests-unread"
	ruleDanglingID      = "dangling-field-id"
	ruleMappingGap      = "name-mapping-gap"
)

// Rules lists the findings that only this reader makes.
var Rules = []lakeschema.Rule{
	{ID: ruleUnconfirmed, Severity: lakeschema.Info, Summary: "The highest numbered metadata file was read, without the catalog's word.",
		Reason: "A catalog's writer makes the file before it commits, so a failed commit can leave a newer file behind.",
		Remedy: "To be sure, name the file that the catalog has as the table's metadata_location."},
	{ID: ruleGuess, Severity: lakeschema.Warning, Summary: "More than one metadata file could be the current one.",
		Reason: "Commits that raced, or a table that was dropped and created again, leave several lines of metadata in one folder.",
		Remedy: "Name the file that the catalog has as the table's metadata_location."},
	{ID: ruleStaleHint, Severity: lakeschema.Warning, Summary: "version-hint.text does not name the newest metadata file.",
		Reason: "The hint is written after the commit and can fall behind. A reader that trusts it sees an earlier schema.",
		Remedy: "Correct the hint, or name the metadata file to read."},
	{ID: ruleDeletesUnknown, Severity: lakeschema.Info, Summary: "The snapshot summaries do not count equality deletes.",
		Reason: "Dropping a field that an equality delete matches on makes the table unreadable in several engines.",
		Remedy: "Before a drop, check that no row of the table's delete_files has the field in equality_ids."},
	{ID: ruleManifestsUnread, Severity: lakeschema.Info, Summary: "The manifests are missing from the table's folder, or damaged.",
		Reason: "Partitions, NULL counts and the fields of equality deletes stay unknown, so plans are coarser and more cautious.",
		Remedy: "Make the whole metadata folder available."},
	{ID: ruleDanglingID, Severity: lakeschema.Error, Summary: "The partitioning, sort order or identifier refers to a field that is gone.",
		Reason: "The Java library, and so Spark and Trino, cannot load such a table.",
		Remedy: "Register the metadata file from before the field was dropped."},
	{ID: ruleMappingGap, Severity: lakeschema.Warning, Summary: "The name mapping has no name for a field.",
		Reason: "Imported files have no field ids, so the field reads NULL in them even if they hold it.",
		Remedy: "If imported files hold the field, add it to schema.name-mapping.default."},
}
