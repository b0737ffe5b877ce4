package openlineage

import (
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"lakeplan/internal/input"
	"lakeplan/lakeschema"
	"lakeplan/lineage/internal/gather"
)

// event is what matters here of a RunEvent, JobEvent or DatasetEvent (OpenLineage 2-0-2).
type event struct {
	EventTime string `json:"eventTime"`
	Run       struct {
		RunID string `json:"runId"`
	} `json:"run"`
	Job     *job      `json:"job"`
	Inputs  []dataset `json:"inputs"`
	Outputs []dataset `json:"outputs"`
	Dataset *dataset  `json:"dataset"`
	// Events is a page of Marquez's API.
	Events []event `json:"events"`
}

// id identifies a dataset or a job.
type id struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

type job struct {
	id
	Facets struct {
		SQL struct {
			Query string `json:"query"`
		} `json:"sql"`
		JobType struct {
			ProcessingType string `json:"processingType"`
		} `json:"jobType"`
		Ownership struct {
			Owners []id `json:"owners"`
		} `json:"ownership"`
		Lineage struct {
			Entries []struct {
				typedID
				explicit
			} `json:"entries"`
		} `json:"lineage"`
	} `json:"facets"`
}

type dataset struct {
	id
	Facets struct {
		Symlinks struct {
			Identifiers []typedID `json:"identifiers"`
		} `json:"symlinks"`
		Schema        schemaField `json:"schema"`
		ColumnLineage struct {
			Fields map[string]struct {
				InputFields []inputField `json:"inputFields"`
			} `json:"fields"`
			// Dataset holds the indirect uses that bear on every row, such as filters and joins.
			Dataset []inputField `json:"dataset"`
		} `json:"columnLineage"`
		Lineage   explicit `json:"lineage"`
		Lifecycle struct {
			Change string `json:"lifecycleStateChange"`
		} `json:"lifecycleStateChange"`
	} `json:"facets"`
}

// explicit is the lineage facet, of a dataset or of one entry of a job.
type explicit struct {
	Inputs []inputField `json:"inputs"`
	Fields map[string]struct {
		Inputs []inputField `json:"inputs"`
	} `json:"fields"`
}

type typedID struct {
	id
	Type string `json:"type"`
}

type inputField struct {
	typedID
	Field string `json:"field"`
}

type schemaField struct {
	Name   string        `json:"name"`
	Fields []schemaField `json:"fields"`
}

var (
	stampKey = input.Pattern(`"(eventType|eventTime|schemaURL|runId)"\s*:`)
	jobKey   = input.Pattern(`"job"\s*:`)
	dataKey  = input.Pattern(`"(inputs|outputs|dataset|run)"\s*:`)
	firstKey = input.Pattern(`\A[\s\[]*\{\s*"(eventType|eventTime)"`)
	// A log of queries may have a time and a job too, but none of these.
	ownKey   = input.Pattern(`"(inputs|outputs|dataset|facets|schemaURL|producer)"\s*:`)
	queryKey = input.Pattern(`(?i)"(query|sql|statement)\w*"\s*:\s*"`)
	otherKey = input.Pattern(`\A\s*\{\s*"(\$schema|metadata)"\s*:`)
)

// codeAndProse are files that may quote an event. Logs of events have any name.
var codeAndProse = strings.Fields(".sql .hql .py .ipynb .java .scala .js .sh .md .rst .html .yaml .yml")

// holdsEvents goes by keys and not by syntax, so that a damaged file is an error and is not passed over.
func holdsEvents(f *gather.File) bool {
	if slices.Contains(codeAndProse, f.Ext) || queryKey().MatchString(f.Head) && !ownKey().MatchString(f.Head) {
		return false
	}
	signs := 0
	for _, key := range []*regexp.Regexp{stampKey(), jobKey(), dataKey()} {
		if key.MatchString(f.Head) {
			signs++
		}
	}
	return firstKey().MatchString(f.Head) || signs >= 2 && !otherKey().MatchString(f.Head)
}

// decode passes on each event of a text that holds events, or arrays of them, one after another.
func decode(file, text string, take func(*event, time.Time, lakeschema.Position) error) error {
	d := decoder{file: file, text: text, json: json.NewDecoder(strings.NewReader(text)), line: 1, take: take}
	for {
		var err error
		switch start := d.next(); {
		case start == len(text):
			return nil
		case text[start] == '[':
			err = d.array()
		default:
			err = d.event()
		}
		if err != nil {
			return err
		}
	}
}

type decoder struct {
	file, text string
	json       *json.Decoder
	// line is that of the byte offset counted.
	line, counted int
	take          func(*event, time.Time, lakeschema.Position) error
}

// next returns the offset of the next value.
func (d *decoder) next() int {
	return len(d.text) - len(strings.TrimLeft(d.text[d.json.InputOffset():], " \t\n,"))
}

func (d *decoder) array() error {
	start := d.next()
	if _, err := d.json.Token(); err != nil {
		return d.explain(start, err)
	}
	for d.json.More() {
		if err := d.event(); err != nil {
			return err
		}
	}
	if _, err := d.json.Token(); err != nil {
		return d.explain(start, err)
	}
	return nil
}

func (d *decoder) event() error {
	start := d.next()
	var e event
	if err := d.json.Decode(&e); err != nil {
		return d.explain(start, err)
	}
	d.line += strings.Count(d.text[d.counted:start], "\n")
	d.counted = start
	return d.pass(&e, lakeschema.Position{File: d.file, Line: d.line})
}

// explain decodes the value at start again by itself, since a stream's errors have no usable offset.
func (d *decoder) explain(start int, err error) error {
	var mismatch *json.UnmarshalTypeError
	var into any = new(json.RawMessage)
	if errors.As(err, &mismatch) {
		into = new(event)
	}
	if again := json.NewDecoder(strings.NewReader(d.text[start:])).Decode(into); again != nil {
		return input.JSONError(d.file, d.text, start, again)
	}
	if errors.Is(err, io.EOF) {
		return input.JSONError(d.file, d.text, start, err)
	}
	return &lakeschema.InputError{Pos: input.Position(d.file, d.text, start), Problem: "invalid JSON: a comma is missing or out of place before this event", Remedy: "write one event to a line with no commas between, or one array of events"}
}

func (d *decoder) pass(e *event, pos lakeschema.Position) error {
	for i := range e.Events {
		if err := d.pass(&e.Events[i], pos); err != nil {
			return err
		}
	}
	if e.Events != nil {
		return nil
	}
	if e.Job == nil && e.Dataset == nil && e.Inputs == nil && e.Outputs == nil {
		return &lakeschema.InputError{Pos: pos, Problem: `this is not an OpenLineage event: it has no "job" or "dataset"`, Remedy: "keep only events in the file, each as it was emitted"}
	}
	for _, list := range [][]dataset{e.Inputs, e.Outputs} {
		for i := range list {
			if list[i].Name == "" {
				return &lakeschema.InputError{Pos: pos, Problem: `a dataset of this event has no "name"`, Remedy: "correct it, or produce the file again"}
			}
		}
	}
	when, ok := parseTime(e.EventTime)
	if !ok {
		return &lakeschema.InputError{Pos: pos, Problem: "the eventTime " + input.Quote(e.EventTime) + " is not a time", Remedy: "write it like 2026-01-31T06:30:00Z"}
	}
	return d.take(e, when, pos)
}

// parseTime takes a time with no zone, which older Python clients emit, for UTC.
func parseTime(text string) (time.Time, bool) {
	text = strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00", time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UTC(), true
		}
	}
	return time.Time{}, text == ""
}
