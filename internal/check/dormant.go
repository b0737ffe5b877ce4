package check

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"lakeplan/internal/check/verdict"
	"lakeplan/internal/clash"
	"lakeplan/internal/config"
	"lakeplan/internal/language"
	"lakeplan/internal/tablename"
	"lakeplan/lakeschema"
)

// Parsing is most of a check's time, and most pull requests leave most tables alone. Such a table
// stays dormant, with only its text read, until a rule about another table needs it.

// untouched returns the text of a table's schema if nothing about the table has changed, or else nil.
func (s *subject) untouched() []byte {
	if s.was == nil || s.is == nil || s.base.config == nil || s.Live || s.mirror.changed || len(s.Intents) > 0 {
		return nil
	}
	was, is := s.was.settings, s.is.settings
	if !reflect.DeepEqual(bare(was), bare(is)) || is.IntentsFile == "" && !sameIntents(was.Intents, is.Intents) {
		return nil
	}
	var data []byte
	for _, file := range append(s.is.intentsFiles(nil), schemaFile(is.To)) {
		name, inside := s.base.repo.Rel(file)
		if !inside {
			return nil
		}
		var err error
		if data, err = s.readWork(file); err != nil || !s.base.tree.Holds(name, data) {
			return nil
		}
	}
	if language.MayRefer(schemaFile(is.To), data) {
		probe := &side{settings: is}
		if probe.parse(data, s.readReferred) != nil || !s.base.holdsReferred(probe) {
			return nil
		}
		s.is.referred = probe.referred
	}
	// An archived contract is reported as such. Other standards call it retired.
	if data = bytes.ToLower(data); bytes.Contains(data, []byte(lakeschema.Archived)) || bytes.Contains(data, []byte("retired")) {
		return nil
	}
	return data
}

// bare returns settings without what holds positions.
func bare(t config.Table) config.Table {
	t.Intents, t.Pos, t.Keys = nil, lakeschema.Position{}, nil
	return t
}

func (s *subject) loadUnlessUntouched() error {
	if !s.Live && (s.is.registered() || s.was.registered()) {
		return s.leaveUnread()
	}
	if s.dormant = s.untouched(); s.dormant != nil {
		return nil
	}
	return s.load()
}

// wake loads the dormant tables that may share an id with an edited contract, and those that a short
// name in a query may mean as well as a table that is judged.
func (r *run) wake() error {
	var ids [][]byte
	endings := map[string]bool{}
	for _, s := range r.subjects {
		if c := s.is.contract(); c != nil && s.edited && c.ID != "" {
			ids = append(ids, []byte(strings.ToLower(c.ID)))
		}
		if s.dormant == nil {
			for _, name := range append([]string{s.out.Name}, s.terms.Aliases...) {
				endings[ending(name)] = true
			}
		}
	}
	return r.each(func(s *subject) error {
		if s.dormant == nil || s.out.Status == verdict.Unjudged || !slices.ContainsFunc(ids, func(id []byte) bool { return holdsWord(s.dormant, id) }) &&
			!slices.ContainsFunc(append([]string{s.out.Name}, s.terms.Aliases...), func(name string) bool { return endings[ending(name)] }) {
			return nil
		}
		s.dormant = nil
		return s.load()
	})()
}

// holdsWord reports whether text has word, other than as the start of a longer one.
func holdsWord(text, word []byte) bool {
	for {
		_, rest, found := bytes.Cut(text, word)
		if !found || len(rest) == 0 || rest[0] != '_' && !unicode.IsLetter(rune(rest[0])) && !unicode.IsDigit(rune(rest[0])) {
			return found
		}
		text = rest
	}
}

func ending(name string) string { return clash.Look(tablename.Split(name).Last()) }
