// Package redact takes the values of the arms' env, which are often licence keys, out of what
// people get to see.
package redact

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Hidden stands for a value in an arm's env.
const Hidden = "<hidden>"

// A shorter value, such as a number of threads, would match all over a solver's output.
const leastSecretBytes = 6

var (
	// separator splits a value into the parts that a solver could print as they stand.
	separator = regexp.MustCompile(`\{\w+\}|\n`)
	// assignment matches one variable of a quoted command, as NAME=value or as 'NAME=value'.
	assignment = regexp.MustCompile(`(^| )'?([^ '=]+)=(?:'[^']*'|\\'|[^ '])*`)
	quotedRest = regexp.MustCompile(`^(?:[^']|'\\'')*'`)
)

// Env hides the values of some arms' env. The nil Env hides nothing.
type Env struct {
	names  map[string]bool
	values *strings.Replacer
}

// New returns nil where no arm has an env.
func New(arms ...*jackpotv1.Arm) *Env {
	names, nameOf := map[string]bool{}, map[string]string{}
	for _, arm := range arms {
		for name, value := range arm.GetEnv() {
			names[name] = true
			for _, part := range separator.Split(value, -1) {
				if len(part) >= leastSecretBytes {
					nameOf[part] = max(nameOf[part], name)
				}
			}
		}
	}
	if len(names) == 0 {
		return nil
	}
	var pairs []string
	// Longest first, so that a value that starts with another is hidden whole.
	for _, value := range slices.SortedFunc(maps.Keys(nameOf), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		pairs = append(pairs, value, "$"+nameOf[value])
	}
	return &Env{names: names, values: strings.NewReplacer(pairs...)}
}

// OfStudy covers every arm that a study has or had.
func OfStudy(record *storev1.Study) *Env {
	arms := slices.Clone(record.GetSpec().GetArms())
	for _, arm := range record.GetArms() {
		if arm.GetDropped() != nil {
			arms = append(arms, arm.GetDropped())
		}
	}
	return New(arms...)
}

// Text puts $NAME in the place of each value.
func (e *Env) Text(text string) string {
	if e == nil {
		return text
	}
	return e.values.Replace(text)
}

// command puts "$NAME" in the place of the value in each assignment, however short that is.
func (e *Env) command(line string) string {
	var hidden strings.Builder
	for {
		match := assignment.FindStringSubmatchIndex(line)
		if match == nil {
			return e.Text(hidden.String() + line)
		}
		word, name, end := match[3], line[match[4]:match[5]], match[1]
		if line[word] == '\'' {
			end = match[5] + len(quotedRest.FindString(line[match[5]:]))
		}
		if e.names[name] {
			hidden.WriteString(line[:word] + name + `="$` + name + `"`)
		} else {
			hidden.WriteString(line[:end])
		}
		line = line[end:]
	}
}

// Notice changes a notice in place.
func (e *Env) Notice(notice *jackpotv1.Notice) {
	if e != nil {
		notice.Text, notice.Command, notice.Output = e.Text(notice.GetText()), e.command(notice.GetCommand()), e.Text(notice.GetOutput())
	}
}

// Status returns a status without the values. It leaves the given one as it is.
func (e *Env) Status(status *jackpotv1.StudyStatus) *jackpotv1.StudyStatus {
	if e == nil || status == nil {
		return status
	}
	status = proto.CloneOf(status)
	status.Message = e.Text(status.GetMessage())
	hideValues(status.GetBest().GetDefinition())
	hideValues(status.GetUnconfirmed().GetPull().GetDefinition())
	for _, pull := range status.GetRunnersUp() {
		hideValues(pull.GetDefinition())
	}
	for _, arm := range status.GetArms() {
		arm.SetAside = e.Text(arm.GetSetAside())
	}
	for _, instance := range status.GetInstances() {
		instance.Message = e.Text(instance.GetMessage())
	}
	for _, notice := range status.GetNotices() {
		e.Notice(notice)
	}
	return status
}

// Spec returns a copy of a spec without the values.
func Spec(spec *jackpotv1.StudySpec) *jackpotv1.StudySpec {
	spec = proto.CloneOf(spec)
	for _, arm := range spec.GetArms() {
		hideValues(arm)
	}
	return spec
}

func hideValues(arm *jackpotv1.Arm) {
	for name := range arm.GetEnv() {
		arm.Env[name] = Hidden
	}
}
