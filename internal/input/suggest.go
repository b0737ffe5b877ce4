package input

import (
	"fmt"
	"strings"

	"golang.org/x/text/unicode/norm"

	"lakeplan/internal/clash"
)

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// longestWord bounds what is compared, since a comparison costs the product of two lengths.
const longestWord = 255

// Suggest returns the candidate of which word is most likely a misspelling, or "" if none is near.
// Case, Unicode normalisation, underscores and hyphens do not count. Of equally near ones, the first wins.
func Suggest(word string, candidates []string) string {
	fold := func(s string) []rune { return []rune(separators.Replace(norm.NFC.String(strings.ToLower(s)))) }
	typed := fold(word)
	if len(typed) > longestWord {
		return ""
	}
	best, least := "", 0
	for _, candidate := range candidates {
		known := fold(candidate)
		allowed := min(max(len(typed), len(known))/3, 2)
		if len(typed)-len(known) > allowed || len(known)-len(typed) > allowed {
			continue
		}
		if d := distance(typed, known); d <= allowed && (best == "" || d < least) {
			best, least = candidate, d
		}
	}
	return best
}

// Choices is the remedy for a word that is not among the candidates: the near miss, else all of them.
func Choices(word string, candidates []string) string {
	if near := Suggest(word, candidates); near != "" {
		if clash.Lookalike(word, near) {
			return fmt.Sprintf("did you mean %+q? %+q looks the same, but is in another Unicode normal form", near, word)
		}
		return fmt.Sprintf("did you mean %q?", near)
	}
	const most = 20
	if len(candidates) > most {
		return fmt.Sprintf("use one of: %s and %d more", strings.Join(candidates[:most], ", "), len(candidates)-most)
	}
	return "use one of: " + strings.Join(candidates, ", ")
}

// distance counts insertions, deletions, replacements and swaps of neighbours.
func distance(a, b []rune) int {
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range last {
		last[j] = j
	}
	for i := 1; i <= len(a); i++ {
		row[0] = i
		for j := 1; j <= len(b); j++ {
			replace := last[j-1]
			if a[i-1] != b[j-1] {
				replace++
			}
			row[j] = min(replace, last[j]+1, row[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
		older, last, row = last, row, older
	}
	return last[len(b)]
}
