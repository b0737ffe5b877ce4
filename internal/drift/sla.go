package drift

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"lakeplan/internal/drift/rules"
	"lakeplan/internal/drift/survey"
	"lakeplan/internal/fieldpath"
	"lakeplan/internal/input"
	"lakeplan/internal/quality"
	"lakeplan/internal/sqltext"
	"lakeplan/lakeschema"
)

// checkPromises holds the table to its contract's SLA and not-null rules.
func (j *judgement) checkPromises(contract *lakeschema.Contract) {
	if contract.Status == lakeschema.Archived {
		return
	}
	if contract.SLA.MaxLatency > 0 {
		result, message := latency(j.LastCommit, j.Now, contract.SLA.MaxLatency)
		j.recordFreshness(rules.Latency, survey.Check{Check: "max_latency", Result: result, Message: message})
	}
	if contract.SLA.ReadyBy != "" {
		result, message := readyBy(j.current.Data, j.Now, contract.SLA)
		j.needsDates = j.needsDates || result == survey.Unknown
		j.recordFreshness(rules.ReadyBy, survey.Check{Check: "ready_by", Result: result, Message: message})
	}
	promised, absent := j.promised(contract)
	if contract.SLA.MinCompleteness > 0 {
		j.checkCompleteness(promised, absent, contract.SLA.MinCompleteness)
	}
	for _, path := range promised {
		j.checkNotNull(path)
	}
	for _, path := range absent {
		j.record(rules.NotNull, survey.Check{Check: "not_null", Path: path, Result: survey.Unknown, Message: path.String() + " is to hold no NULL, and is not in the table"})
	}
}

// recordFreshness does not take a compaction or a delete for a commit. Only the list of commits shows
// that LastCommit is one, which it is when all snapshots before it have expired.
func (j *judgement) recordFreshness(rule string, c survey.Check) {
	if data := j.current.Data; (c.Result == survey.Met || data.LastCommit.IsZero()) && len(data.Commits) == 0 {
		if j.needsDates = true; data.Expired {
			c.Result, c.Message = survey.Unknown, c.Check+" cannot be checked: only compactions and deletes are left among the table's snapshots"
		}
	}
	j.record(rule, c)
}

func (j *judgement) record(rule string, c survey.Check) {
	switch c.Result {
	case survey.Breached:
		j.affect(c.Path, j.raise(rule, c.Path, c.Message))
	case survey.Unknown:
		j.Unsure = append(j.Unsure, survey.Fingerprint(j.ID, rule, c.Path))
	}
	j.SLA = append(j.SLA, c)
}

func moment(t time.Time) string { return t.Format("2006-01-02 15:04 MST") }

func latency(last, now time.Time, most time.Duration) (survey.Result, string) {
	limit := input.FormatDuration(most)
	if last.IsZero() {
		return survey.Breached, "the table has no commit, and max_latency is " + limit
	}
	// A table may be written while the run lasts, and clocks differ a little.
	if last.After(now.Add(time.Hour)) {
		return survey.Unknown, "max_latency cannot be checked: the last commit is dated " + moment(last) + ", after this report"
	}
	age, unit := max(now.Sub(last), 0), time.Second
	if age > 2*most && age > 2*day {
		unit = time.Hour
	} else if age > time.Hour {
		unit = time.Minute
	}
	message := fmt.Sprintf("the last commit, at %s, is %s old, and max_latency is %s", moment(last), input.FormatDuration(max(age.Round(unit), time.Second)), limit)
	if age > most {
		return survey.Breached, message
	}
	return survey.Met, message
}

// readyBy judges the last deadline that has passed: was there a commit that day, before it?
func readyBy(data lakeschema.Data, now time.Time, sla lakeschema.SLA) (survey.Result, string) {
	zone, zoneErr := time.LoadLocation(sla.TimeZone)
	clock, clockErr := time.Parse("15:04", sla.ReadyBy)
	if err := cmp.Or(zoneErr, clockErr); err != nil {
		return survey.Unknown, "ready_by: " + err.Error()
	}
	y, m, d := now.In(zone).Date()
	if time.Date(y, m, d, clock.Hour(), clock.Minute(), 0, 0, zone).After(now) {
		d--
	}
	start, deadline := time.Date(y, m, d, 0, 0, 0, 0, zone), time.Date(y, m, d, clock.Hour(), clock.Minute(), 0, 0, zone)
	if !start.Before(deadline) { // 00:00 is the end of the day before
		start = start.AddDate(0, 0, -1)
	}
	due := "the data was due by " + moment(deadline)
	var inTime, late time.Time
	covered := data.Commits != nil && !data.Expired
	for _, at := range append(slices.Clip(data.Commits), data.LastCommit) {
		switch {
		case at.Before(start):
			covered = true
		case !at.After(deadline) && at.After(inTime):
			inTime = at
		case at.After(deadline) && (late.IsZero() || at.Before(late)):
			late = at
		}
	}
	switch {
	case !inTime.IsZero():
		return survey.Met, due + ", and came at " + moment(inTime.In(zone))
	case data.LastCommit.IsZero():
		return survey.Breached, due + ", and the table has no commit"
	case late.IsZero():
		return survey.Breached, due + ", and the last commit was at " + moment(data.LastCommit.In(zone))
	case covered:
		return survey.Breached, due + ", and came late, at " + moment(late.In(zone))
	}
	return survey.Unknown, due + "; the snapshots from before " + moment(late.In(zone)) + " have expired"
}

// promised returns the fields that the contract requires, or has a not_null rule for: those that the
// table has, and those that it lacks.
func (j *judgement) promised(contract *lakeschema.Contract) (paths, absent []lakeschema.Path) {
	seen := map[string]bool{}
	add := func(path lakeschema.Path) {
		switch found, rest := fieldpath.Resolve(j.current.Fields, path); {
		case len(rest) == 0 && !seen[found.Key()]:
			seen[found.Key()], paths = true, append(paths, found)
		case len(rest) > 0 && !seen[path.Key()]:
			seen[path.Key()], absent = true, append(absent, slices.Clone(path))
		}
	}
	desired := j.table.Request.Desired
	for path, f := range lakeschema.Walk(desired.Fields) {
		if parent := desired.Field(path.Parent()); f.Null == lakeschema.Required && (parent == nil || parent.Type.Kind != lakeschema.Map || f.Name != lakeschema.Key) {
			add(path)
		}
	}
	for _, rule := range contract.Quality {
		if rule.Kind == lakeschema.NotNull {
			add(rule.Path)
		}
	}
	return paths, absent
}

// nulls returns how many NULLs a field holds, if the schema or the files' statistics prove it.
func (j *judgement) nulls(path lakeschema.Path) (count int64, proven bool) {
	t := j.current
	enforced := func(f *lakeschema.Field) bool { return f.Null == lakeschema.Required && !t.Declared }
	field := t.Field(path)
	if enforced(field) || t.Data.Empty {
		return 0, true
	}
	if t.Data.NullCounts == nil && !field.Type.Nested() {
		j.needsStatistics = true
	}
	count, counted := t.Data.NullCounts[path.Key()]
	if !counted || count == 0 {
		return 0, counted
	}
	// A count takes in deleted rows, and rows whose parent is NULL or empty.
	for i := 1; i < len(path); i++ {
		if parent := t.Field(path[:i]); parent.Type.Kind != lakeschema.Struct || !enforced(parent) {
			return 0, false
		}
	}
	return count, !t.Data.Deletes
}

func (j *judgement) checkNotNull(path lakeschema.Path) {
	c := survey.Check{Check: "not_null", Path: path}
	switch count, proven := j.nulls(path); {
	case !proven:
		c.Result, c.Message = survey.Unknown, fmt.Sprintf("statistics do not tell whether %s holds NULLs", path)
		query, err := quality.Compile(j.table.Request.Engine.Name, j.current, lakeschema.QualityRule{Kind: lakeschema.NotNull, Path: path})
		if c.SQL = query.SQL; err != nil {
			c.Message += ", and no query can: " + err.Error()
		}
	case count > 0:
		c.Result, c.Message = survey.Breached, fmt.Sprintf("%s is NULL in %d of %d rows, and the contract allows none", path, count, j.current.Data.Rows)
	default:
		c.Result, c.Message = survey.Met, fmt.Sprintf("%s holds no NULL", path)
	}
	j.record(rules.NotNull, c)
}

// checkCompleteness measures the promised columns, or all if the contract singles none out.
func (j *judgement) checkCompleteness(promised, absent []lakeschema.Path, least float64) {
	nested := func(path lakeschema.Path) bool { return len(path) > 1 }
	columns, absent := slices.DeleteFunc(slices.Clone(promised), nested), slices.DeleteFunc(slices.Clone(absent), nested)
	if len(columns)+len(absent) == 0 {
		for _, f := range j.table.Request.Desired.Fields {
			if have := j.current.Field(lakeschema.Path{f.Name}); have != nil {
				columns = append(columns, lakeschema.Path{have.Name})
			} else {
				absent = append(absent, lakeschema.Path{f.Name})
			}
		}
	}
	var worst lakeschema.Path
	var most int64
	var open []string
	for _, path := range columns {
		if count, proven := j.nulls(path); !proven {
			open = append(open, path[0])
		} else if count > most {
			worst, most = path, count
		}
	}
	rows, limit := j.current.Data.Rows, strconv.FormatFloat(least, 'f', -1, 64)
	c := survey.Check{Check: "min_completeness", Result: survey.Met, Message: "every column that counts is complete"}
	if most > 0 {
		c.Message = fmt.Sprintf("%s has a value in %d of %d rows", worst, rows-most, rows)
	}
	switch {
	case most > 0 && float64(rows-most)/float64(rows) < least:
		c.Result = survey.Breached
	case len(open) > 0:
		c.Result, c.Message, c.SQL = survey.Unknown, "statistics do not tell how complete "+lakeschema.Path{open[0]}.String(), j.completenessSQL(open)
		c.Message += map[bool]string{true: " is", false: fmt.Sprintf(" and %d more are", len(open)-1)}[len(open) == 1]
	case len(absent) > 0:
		c.Result, c.Message = survey.Unknown, absent[0].String()+" is not in the table"
	}
	c.Message += ", and min_completeness is " + limit
	j.record(rules.Completeness, c)
}

// completenessSQL returns a query for the share of rows that have a value in each column.
func (j *judgement) completenessSQL(columns []string) string {
	sql := sqltext.Trino
	if j.table.Request.Engine.Name == "spark" {
		sql = sqltext.Spark
	}
	shares := make([]string, len(columns))
	for i, name := range columns {
		shares[i] = fmt.Sprintf("CAST(count(%s) AS DOUBLE) / nullif(count(*), 0) AS %[1]s", sql.Name(name))
	}
	return fmt.Sprintf("SELECT %s %s FROM %s", sql.BlockComment(lakeschema.OwnSQL), strings.Join(shares, ", "), sql.Table(j.Name))
}
