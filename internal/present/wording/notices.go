package wording

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// ErrorsFirst orders notices: errors, then workers' troubles, then hints.
func ErrorsFirst(notices []*jackpotv1.Notice) []*jackpotv1.Notice {
	urgency := map[jackpotv1.NoticeKind]int{jackpotv1.NoticeKind_NOTICE_KIND_ERROR: 2, jackpotv1.NoticeKind_NOTICE_KIND_WORKER: 1}
	return slices.SortedStableFunc(slices.Values(notices), func(a, b *jackpotv1.Notice) int {
		return cmp.Compare(urgency[b.GetKind()], urgency[a.GetKind()])
	})
}

var (
	complaint = regexp.MustCompile(`(?i)(error|exception)\b|\b(fatal|panic|unknown|unrecogni[sz]ed|invalid|illegal|cannot|can't|could not|failed|not found|no such)\b`)
	// aside matches the lines of a usage text and of a stack trace, which may use the same words.
	aside = regexp.MustCompile(`^(\s+\S|--?\w)`)
)

// ErrorLine is the first line of a solver's output that reads like an error, or empty.
func ErrorLine(output string) string {
	for line := range strings.Lines(Printable(output)) {
		if complaint.MatchString(line) && !aside.MatchString(line) {
			return strings.TrimSpace(line)
		}
	}
	return ""
}

// Excerpt shortens a solver's output to a dozen lines: its start, where an error precedes a usage
// text, and its end. A line between them that reads like the error comes first.
func Excerpt(output string) string {
	const first, last = 4, 7
	lines := strings.Split(strings.Trim(Printable(output), "\n"), "\n")
	if len(lines) <= first+last+1 {
		return strings.Join(lines, "\n")
	}
	excerpt := strings.Join(slices.Concat(lines[:first], []string{"[...]"}, lines[len(lines)-last:]), "\n")
	if line := ErrorLine(output); !strings.Contains(excerpt, line) {
		return line + "\n[from the start:]\n" + excerpt
	}
	return excerpt
}
