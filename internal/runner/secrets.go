package runner

import (
	"errors"
	"strings"

	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const (
	// A value shorter than this, such as a number of threads, is no secret, and hiding it would
	// garble every message.
	shortestSecret = 4
	// Any part of this length is hidden, since an excerpt may have cut or quoted the whole.
	secretPart = 8
)

// hideEnv takes the values of an arm's env out of all that is shown of a batch, and out of its error.
func hideEnv(arm *jackpotv1.Arm, results *pull.Results, err error) error {
	notices := results.Report.GetNotices()
	if len(arm.GetEnv()) == 0 || len(notices) == 0 && results.Trace == nil && err == nil {
		return err
	}
	hidden := secretsOf(arm)
	for _, notice := range notices {
		hidden.hide(&notice.Text, &notice.Command, &notice.Output)
	}
	if trace := results.Trace; trace != nil {
		hidden.hide(&trace.Command, &trace.Line, &trace.Why, &trace.Output)
	}
	if err == nil {
		return nil
	}
	text := err.Error()
	if hidden.hide(&text); text == err.Error() {
		return err
	}
	if _, refused := errors.AsType[*pull.Refusal](err); refused {
		return &pull.Refusal{Cause: errors.New(text)}
	}
	return errors.New(text)
}

// secrets is the set of texts to hide, each of shortestSecret to secretPart bytes.
type secrets map[string]bool

// secretsOf leaves out what placeholders stand for, since seeds and params are shown anyway.
func secretsOf(arm *jackpotv1.Arm) secrets {
	parts := secrets{}
	for _, value := range arm.GetEnv() {
		for literal := range strings.SplitSeq(spec.Substitute(value, func(string) (string, bool) { return "\x00", true }), "\x00") {
			length := min(len(literal), secretPart)
			for i := 0; length >= shortestSecret && i+length <= len(literal); i++ {
				parts[literal[i:i+length]] = true
			}
		}
	}
	return parts
}

func (s secrets) hide(texts ...*string) {
	for _, text := range texts {
		var shown strings.Builder
		hiddenUpTo := -1
		for i := range len(*text) {
			for end := i + shortestSecret; end <= min(i+secretPart, len(*text)); end++ {
				if s[(*text)[i:end]] {
					if i > hiddenUpTo {
						shown.WriteString("***")
					}
					hiddenUpTo = max(hiddenUpTo, end)
				}
			}
			if i >= hiddenUpTo {
				shown.WriteByte((*text)[i])
			}
		}
		*text = shown.String()
	}
}
