// Package intents reads and writes intents, wherever they stand: in a contract, in the
// configuration, or in a file of their own. It checks their form; the planner checks their fit.
package intents

import (
	"fmt"
	"slices"
	"strings"

	"lakeplan/internal/input"
	"lakeplan/internal/known"
	"lakeplan/internal/language/createtable"
	"lakeplan/lakeschema"
)

var verbs = []string{"retire", "rename", "convert", "fill", "waive"}

// forms lists the keys that each verb needs, and those that it may also have.
var forms = map[lakeschema.Verb]struct{ needs, may []string }{
	lakeschema.Retire:  {[]string{"since"}, []string{"id", "stage", "reason", "replacement", "ready"}},
	lakeschema.Rename:  {[]string{"to"}, []string{"id", "stage", "since", "reason", "ready"}},
	lakeschema.Convert: {nil, []string{"to", "id", "was", "using", "stage", "since", "reason", "ready", "accept_loss", "backfill"}},
	lakeschema.Fill:    {[]string{"using"}, []string{"stage", "since", "reason", "ready"}},
	lakeschema.Waive:   {[]string{"consumer", "reason", "until"}, nil},
}

// synonyms are the words that diffs and SQL have for what the verbs do.
var synonyms = map[string]lakeschema.Verb{
	"drop": lakeschema.Retire, "remove": lakeschema.Retire, "delete": lakeschema.Retire, "deprecate": lakeschema.Retire,
	"retype": lakeschema.Convert, "cast": lakeschema.Convert, "waiver": lakeschema.Waive,
}

var examples = map[string]string{
	"since": "YYYY-MM-DD", "until": "YYYY-MM-DD", "to": "new_name", "using": `"'DE'"`,
	"consumer": "legacy-report", "reason": "switched off",
}

var allKeys = slices.Concat(verbs, forms[lakeschema.Convert].may, []string{"replacement", "consumer", "until"})

// Load reads an intents file.
func Load(path string) ([]lakeschema.Intent, error) {
	data, err := input.ReadDocument(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse reads the bytes of an intents file: a list, or a map with the one key "intents".
func Parse(file string, data []byte) ([]lakeschema.Intent, error) {
	root, err := input.DecodeYAML(file, data)
	if err != nil {
		return nil, err
	}
	list := root
	if root.Is(input.Map) {
		if slices.ContainsFunc(verbs, func(verb string) bool { return root.Get(verb) != nil }) {
			root.Fail("intents must be a list", `start each with "- "`)
		}
		list = root.Keys("intents").Get("intents")
	}
	found, err := FromNode(list)
	if root.Err() != nil {
		return nil, root.Err()
	}
	return found, err
}

// FromNode reads a list of intents. An absent node has none.
func FromNode(list *input.Node) ([]lakeschema.Intent, error) {
	var found []lakeschema.Intent
	for _, item := range list.Items() {
		found = append(found, read(item))
	}
	if err := list.Err(); err != nil {
		return nil, err
	}
	return Merge(found)
}

func read(n *input.Node) lakeschema.Intent {
	for _, e := range n.Entries() {
		if meant := synonyms[e.Key.Text()]; meant != "" {
			e.Key.Fail(fmt.Sprintf("there is no %s intent", e.Key.Text()), "write "+string(meant))
		}
	}
	verb := verbOf(n.Keys(allKeys...))
	if verb == "" {
		return lakeschema.Intent{}
	}
	checkKeys(n, verb)
	intent := lakeschema.Intent{
		Verb:        verb,
		Path:        n.Need(string(verb), "address.zip").Path(),
		ID:          n.Get("id").Int(1),
		Using:       using(n.Get("using")),
		Stage:       lakeschema.Phase(n.Get("stage").OneOf("expand", "backfill", "cutover", "contract")),
		Since:       n.Get("since").Date(),
		Reason:      strings.TrimSpace(n.Get("reason").Text()),
		Replacement: n.Get("replacement").Name(),
		Ready:       n.Get("ready").Names(),
		AcceptLoss:  n.Get("accept_loss").Name(),
		NoBackfill:  n.Get("backfill").OneOf("none") != "",
		Consumer:    n.Get("consumer").Name(),
		Until:       n.Get("until").Date(),
		Pos:         n.Pos,
	}
	intent.To = newName(n.Get("to"), intent)
	if was := n.Get("was"); was != nil {
		intent.Was = new(input.Parsed(was, createtable.ParseType))
	}
	switch strings.ToLower(intent.AcceptLoss) {
	case "true", "false", "yes", "no", "on", "off":
		n.Get("accept_loss").Fail("accept_loss takes a reason, not "+intent.AcceptLoss, "say why the loss is acceptable, or remove the key")
	}
	if intent.Consumer == "*" {
		n.Get("consumer").Fail("a waiver covers one consumer", "name it, or write unknown for those that lineage cannot see")
	}
	return intent
}

func verbOf(n *input.Node) lakeschema.Verb {
	var verb lakeschema.Verb
	for _, e := range n.Entries() {
		if key := e.Key.Text(); slices.Contains(verbs, key) {
			if verb != "" {
				e.Key.Fail(fmt.Sprintf("one intent cannot both %s and %s", verb, key), `start a new intent with "- "`)
			}
			verb = lakeschema.Verb(key)
		}
	}
	if verb == "" {
		n.Fail("the intent does not say what to do", "give the field under one of: "+strings.Join(verbs, ", "))
	}
	return verb
}

func checkKeys(n *input.Node, verb lakeschema.Verb) {
	form := forms[verb]
	allowed := slices.Concat(form.needs, form.may)
	for _, e := range n.Entries() {
		if key := e.Key.Text(); key != string(verb) && !slices.Contains(allowed, key) {
			e.Key.Fail(fmt.Sprintf("a %s intent cannot have %q", verb, key), "it takes: "+strings.Join(allowed, ", "))
		}
	}
	for _, key := range form.needs {
		if value := n.Get(key); value == nil || value.Is(input.Scalar) && strings.TrimSpace(value.Text()) == "" {
			n.Fail(fmt.Sprintf("a %s intent needs %q", verb, key), fmt.Sprintf("add %s: %s", key, examples[key]))
		}
	}
}

// newName reads "to", which is a name or a whole path under the same parent.
func newName(n *input.Node, intent lakeschema.Intent) string {
	to := n.Path()
	switch {
	case len(to) > 1 && !to.Parent().Equal(intent.Path.Parent()):
		n.Fail(fmt.Sprintf("%s and %s have different parents", intent.Path, to),
			"to move a field, fill the new one and retire the old; put a name that holds a dot in backticks")
	case intent.Verb == lakeschema.Rename && to.Last() == intent.Path.Last():
		n.Fail(fmt.Sprintf("%s is renamed to itself", intent.Path), "give the new name")
	case intent.Verb == lakeschema.Convert && lakeschema.SameName(to.Last(), intent.Path.Last()):
		return ""
	}
	return to.Last()
}

func using(n *input.Node) lakeschema.Using {
	u := lakeschema.Using{Pos: n.Position()}
	if !n.Is(input.Map) {
		u.Text = n.Name()
		return u
	}
	u.ByEngine = map[string]string{}
	for _, e := range n.Keys(known.SQLEngineNames()...).Entries() {
		u.ByEngine[e.Key.Text()] = e.Value.Name()
	}
	if !u.Given() {
		n.Fail(`"using" is empty`, "give an expression, or one for each engine")
	}
	return u
}

// Merge joins a table's intents from several places. Two that ask for the same thing on one field
// are an error, since nothing says which holds.
func Merge(lists ...[]lakeschema.Intent) ([]lakeschema.Intent, error) {
	all := slices.Concat(lists...)
	earlier := map[string][]lakeschema.Intent{}
	for _, intent := range all {
		key := string(intent.Verb) + " " + intent.Path.Key()
		for _, other := range earlier[key] {
			if remedy := clash(intent, other); remedy != "" {
				return nil, &lakeschema.InputError{
					Pos:     intent.Pos,
					Problem: fmt.Sprintf("%s already has a %s intent, at %s", intent.Path, intent.Verb, other.Pos),
					Remedy:  remedy,
				}
			}
		}
		earlier[key] = append(earlier[key], intent)
	}
	return all, nil
}

// clash returns the remedy for two intents of one verb and path, or "" if both can stand.
func clash(a, b lakeschema.Intent) string {
	switch a.Verb {
	case lakeschema.Rename:
		if a.ID != 0 && b.ID != 0 && a.ID != b.ID {
			return ""
		}
		return "keep one, or give each the id of its field"
	case lakeschema.Convert:
		if a.Was != nil && b.Was != nil && !a.Was.Equal(*b.Was) {
			return ""
		}
		return `keep one, or give each the type that it starts from, as "was"`
	case lakeschema.Waive:
		if !strings.EqualFold(a.Consumer, b.Consumer) {
			return ""
		}
	}
	return "keep one"
}
