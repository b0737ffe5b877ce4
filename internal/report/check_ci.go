package report

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"lakeplan/internal/check/verdict"
	"lakeplan/lakeschema"
)

// inRepo returns an entry's place, with its file relative to the top of the repository.
func inRepo(r *verdict.Result, e verdict.Entry) lakeschema.Position {
	pos := cmp.Or(e.Pos, lakeschema.Position{File: r.Config})
	if path, inside := r.Locate(pos.File); inside && pos.File != "" {
		pos.File = path
	}
	pos.File = filepath.ToSlash(pos.File)
	return pos
}

func entryText(e verdict.Entry) string {
	return printableLines(joined(": ", e.Table, e.Message) + labelled("\n", e.Fix))
}

var (
	commandData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	commandProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

func annotation(level string, pos lakeschema.Position, title, text string) string {
	where := labelled("file=", commandProperty.Replace(Printable(pos.File)))
	if pos.Line > 0 {
		where += fmt.Sprintf(",line=%d", pos.Line)
	}
	if pos.Column > 0 {
		where += fmt.Sprintf(",col=%d", pos.Column)
	}
	return fmt.Sprintf("::%s %s::%s\n", level, joined(",", where, "title="+title), commandData.Replace(text))
}

// CheckGitHub writes a workflow command for each finding, which GitHub shows on its line. It shows
// only the first few, so the gravest come first.
func CheckGitHub(w io.Writer, r *verdict.Result) error {
	levels := map[lakeschema.Severity]string{lakeschema.Error: "error", lakeschema.Warning: "warning", lakeschema.Info: "notice"}
	entries := r.Entries()
	slices.SortStableFunc(entries, func(a, b verdict.Entry) int { return verdict.Gravity(a.Severity) - verdict.Gravity(b.Severity) })
	var b strings.Builder
	for _, e := range entries {
		b.WriteString(annotation(levels[e.Severity], inRepo(r, e), "lakeplan "+e.Rule, entryText(e)))
	}
	b.WriteString(checkSummary(r) + "\n")
	_, err := io.WriteString(w, b.String())
	return err
}

// CheckGitHubError annotates the place of input that kept a check from running.
func CheckGitHubError(w io.Writer, pos lakeschema.Position, bad *lakeschema.InputError) error {
	_, err := io.WriteString(w, annotation("error", pos, "lakeplan", printableLines(joined("; ", bad.Problem, bad.Remedy))))
	return err
}

// CheckSARIF writes SARIF 2.1.0, with the rules that its results use.
func CheckSARIF(w io.Writer, r *verdict.Result, rules []lakeschema.Rule, version string) error {
	type object = map[string]any
	levels := map[lakeschema.Severity]string{lakeschema.Error: "error", lakeschema.Warning: "warning", lakeschema.Info: "note"}
	// In a message, brackets make a link and braces a placeholder: sections 3.11.5 and 3.11.6.
	plainText := strings.NewReplacer("[", `\[`, "]", `\]`, "{", "{{", "}", "}}")
	message := func(text string) object { return object{"text": plainText.Replace(text)} }
	used, results, index := []object{}, []object{}, map[string]int{}
	for _, e := range r.Entries() {
		if _, listed := index[e.Rule]; !listed {
			index[e.Rule], used = len(used), append(used, object{"id": e.Rule})
			if i := slices.IndexFunc(rules, func(rule lakeschema.Rule) bool { return rule.ID == e.Rule }); i >= 0 {
				used[len(used)-1] = object{"id": e.Rule, "shortDescription": message(rules[i].Summary), "fullDescription": message(rules[i].Reason),
					"help": message(rules[i].Remedy), "defaultConfiguration": object{"level": levels[rules[i].Severity]}}
			}
		}
		result := object{"ruleId": e.Rule, "ruleIndex": index[e.Rule], "level": levels[e.Severity], "message": message(entryText(e)),
			"partialFingerprints": object{"lakeplan/v1": fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", e.Rule, e.Table, e.Path.Key(), e.Message)))}}
		if pos := inRepo(r, e); pos.File != "" {
			region := object{"startLine": max(pos.Line, 1)}
			if pos.Column > 0 {
				region["startColumn"] = pos.Column
			}
			uri := strings.ReplaceAll((&url.URL{Path: pos.File}).EscapedPath(), ":", "%3A")
			result["locations"] = []object{{"physicalLocation": object{"artifactLocation": object{"uri": uri}, "region": region}}}
		}
		results = append(results, result)
	}
	return writeJSON(w, object{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": []object{{
		"tool": object{"driver": object{"name": "lakeplan", "version": version, "rules": used}}, "columnKind": "unicodeCodePoints", "results": results,
	}}})
}

// CheckJUnit writes one test case for the project and one for each table. A case fails on what --fail-on names.
func CheckJUnit(w io.Writer, r *verdict.Result) error {
	var cases []junitCase
	byTable := map[string][]verdict.Entry{}
	for _, e := range r.Entries() {
		byTable[e.Table] = append(byTable[e.Table], e)
	}
	for _, t := range append([]*verdict.Table{{}}, r.Tables...) {
		c := junitCase{Name: Printable(cmp.Or(t.Name, "the project")), Class: "lakeplan"}
		for _, e := range byTable[t.Name] {
			text := fmt.Sprintf("%s %s\n%s\n", e.Severity, Printable(joined(" ", "["+e.Rule+"]", place(inRepo(r, e)))), entryText(e))
			if !r.Fails(e.Finding) {
				c.Output += text
				continue
			}
			if c.Failure == nil {
				c.Failure = &junitFailure{Message: Printable(e.Message), Type: e.Rule}
			}
			c.Failure.Text += text
		}
		if t.Status == verdict.Archived || t.Status == verdict.Unjudged && c.Failure == nil {
			c.Skipped = &struct{}{}
		}
		cases = append(cases, c)
	}
	return writeJUnit(w, "lakeplan check", cases)
}
