package check

import (
	"fmt"
	"strings"
	"time"
)

func day(t time.Time) string { return t.UTC().Format(time.DateOnly) }

func short(commit string) string { return commit[:min(len(commit), 8)] }

func shortList(names []string) string {
	const most = 10
	if len(names) > most {
		names = append(names[:most-1], fmt.Sprintf("%d more", len(names)-most+1))
	}
	return sentence(names)
}

func sentence(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

func upperFirst(text string) string { return strings.ToUpper(text[:1]) + text[1:] }
