package input

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"lakeplan/lakeschema"
)

// dateLayouts put the year first or name the month, so none can be read in two ways.
var dateLayouts = []string{
	"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2006年1月2日",
	time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04", "2006-01-02 15:04:05Z07:00",
	"2 Jan 2006", "2 January 2006", "2-Jan-2006", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "January 2 2006",
}

var yearLast = Pattern(`^\d\d?[-./]\d\d?[-./]\d{2,4}$`)

// ParseDate reads YYYY-MM-DD, or another spelling that leaves no doubt, as midnight UTC. Of a
// timestamp, as YAML writers make of dates, it takes the day as written. The error has no position.
func ParseDate(text string) (time.Time, error) {
	trimmed := strings.TrimSpace(text)
	for _, layout := range dateLayouts {
		// Year 1 would be taken for a date that was not given.
		if t, err := time.Parse(layout, trimmed); err == nil && t.Year() > 1 {
			return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC), nil
		}
	}
	problem := fmt.Sprintf("%q is not a date", text)
	if yearLast().MatchString(trimmed) {
		problem = fmt.Sprintf("the order of day and month in %q differs between countries", text)
	}
	return time.Time{}, &lakeschema.InputError{Problem: problem, Remedy: "write it as YYYY-MM-DD"}
}

const day = 24 * time.Hour

var units = []struct {
	size  time.Duration
	names []string
}{
	{7 * day, []string{"w", "week", "weeks"}},
	{day, []string{"d", "day", "days"}},
	{time.Hour, []string{"h", "hr", "hrs", "hour", "hours"}},
	{time.Minute, []string{"m", "min", "mins", "minute", "minutes"}},
	{time.Second, []string{"s", "sec", "secs", "second", "seconds"}},
	{time.Millisecond, []string{"ms"}},
}

var durationPart = Pattern(`^(\d+(?:\.\d+)?) *([A-Za-z]+) *`)

// ParseDuration reads 30d, 5m, 1h30m, 2w or "5 minutes". Only 0 may lack a unit. The error has no position.
func ParseDuration(text string) (time.Duration, error) {
	rest := strings.TrimSpace(text)
	if rest == "0" {
		return 0, nil
	}
	var total float64
	for {
		part := durationPart().FindStringSubmatch(rest)
		// A capital M means months to many.
		if part == nil || part[2] == "M" || unitSize(part[2]) == 0 {
			return 0, &lakeschema.InputError{Problem: fmt.Sprintf("%q is not a duration", text), Remedy: "write it like 30d, 12h, 5m or 1h30m"}
		}
		count, err := strconv.ParseFloat(part[1], 64)
		if total += count * float64(unitSize(part[2])/time.Millisecond); err != nil || total > float64(36500*day/time.Millisecond) {
			return 0, &lakeschema.InputError{Problem: fmt.Sprintf("%q is too long", text), Remedy: "keep it within 36500d"}
		}
		if rest = rest[len(part[0]):]; rest == "" {
			return time.Duration(math.Round(total)) * time.Millisecond, nil
		}
	}
}

func unitSize(name string) time.Duration {
	for _, unit := range units {
		for _, known := range unit.names {
			if strings.EqualFold(name, known) {
				return unit.size
			}
		}
	}
	return 0
}

// FormatDuration spells d, to the millisecond, so that ParseDuration reads it back.
func FormatDuration(d time.Duration) string {
	var b strings.Builder
	for _, unit := range units[1:] {
		if d >= unit.size {
			fmt.Fprintf(&b, "%d%s", int64(d/unit.size), unit.names[0])
			d %= unit.size
		}
	}
	if b.Len() == 0 {
		return "0d"
	}
	return b.String()
}
