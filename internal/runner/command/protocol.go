package command

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/jackpot-search/jackpot/internal/runner/output"
	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/internal/spec/pattern"
)

var (
	jsonLiteral = regexp.MustCompile(`^(?:true|false|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?)$`)
	// nonFinite is how Python writes the floats that JSON lacks.
	nonFinite = regexp.MustCompile(`("(?:value|progress|bound)"\s*:\s*)(?:NaN|-?Infinity)`)
)

// encodeParams writes numbers and booleans as they were spelled, and all else as strings.
func encodeParams(values spec.Values) []byte {
	params := make(map[string]any, len(values.Params))
	for key, text := range values.Params {
		if text = fillPerPull(text, values); jsonLiteral.MatchString(text) {
			params[key] = json.RawMessage(text)
		} else {
			params[key] = text
		}
	}
	encoded, _ := json.Marshal(params) // Strings and valid literals always encode.
	return encoded
}

// fillPerPull fills {seed}, {best} and {incumbent} in a param, and no other param.
func fillPerPull(text string, values spec.Values) string {
	values.Params = nil
	return spec.Fill(text, values)
}

func encodeBest(best float64, hasBest bool) string {
	if !hasBest {
		return "null"
	}
	return spec.FormatValue(best)
}

func appendRequest(line []byte, seed int32, params []byte, best string) []byte {
	line = strconv.AppendInt(append(line, `{"seed":`...), int64(seed), 10)
	line = append(append(append(line, `,"params":`...), params...), `,"best":`...)
	return append(append(line, best...), "}\n"...)
}

// answer is a resident's line about one pull.
type answer struct {
	Value    json.RawMessage `json:"value"`
	Solution json.RawMessage `json:"solution"`
	// Seed is optional, and shows answers that have got out of step.
	Seed   json.RawMessage `json:"seed"`
	Error  string          `json:"error"`
	Proved bool            `json:"proved"`
	// Progress and Bound without Value make a line that is news of the pull, and not its answer.
	Progress json.RawMessage `json:"progress"`
	Bound    json.RawMessage `json:"bound"`
}

// parseAnswer fails on a line that breaks the protocol, after which no later line can be trusted.
func parseAnswer(line []byte, seed int32, satisfy bool) (answer, error) {
	var parsed answer
	err := json.Unmarshal(line, &parsed)
	if err != nil {
		err = json.Unmarshal(nonFinite.ReplaceAll(line, []byte("${1}null")), &parsed)
	}
	if satisfy && parsed.Progress == nil && isAbsent(parsed.Value) && !isAbsent(parsed.Solution) {
		parsed.Value = json.RawMessage("0")
	}
	switch {
	case err != nil:
		return parsed, fmt.Errorf(`the resident printed %.80q, which is not a JSON answer such as {"value":40}; logs belong on stderr`, line)
	case !parsed.isFinal() && parsed.Progress == nil && parsed.Bound == nil:
		return parsed, fmt.Errorf(`the resident's answer %.80q has no "value"; for no solution, send {"value":null}`, line)
	case parsed.Seed != nil && string(parsed.Seed) != strconv.Itoa(int(seed)):
		return parsed, errors.New(`the resident's answer has another "seed" than its request; it must answer each request once, in order`)
	}
	return parsed, nil
}

func (a answer) isFinal() bool { return a.Value != nil || a.Error != "" || a.Proved }

// read fails where the pull did.
func (a answer) read() (output.Reading, error) {
	switch {
	case a.Error != "":
		return output.Reading{}, errors.New("the resident reported: " + output.Printable([]byte(a.Error)))
	case isAbsent(a.Value):
		return output.Reading{Why: "the resident found none", Proved: a.Proved}, nil
	}
	value, err := pattern.ParseNumber(string(a.Value))
	switch {
	case err != nil:
		return output.Reading{}, fmt.Errorf(`the resident's "value": %w`, err)
	case !spec.CheckValue(value):
		return output.Reading{Why: spec.FormatValue(value) + " stands for no solution", Hint: spec.TooLargeHint(value), Proved: a.Proved && spec.TooLargeHint(value) == ""}, nil
	}
	return output.Reading{Value: value, HasValue: true, Proved: a.Proved}, nil
}

// solution is the text of a string, and the JSON of anything else.
func (a answer) solution() (content []byte, sent bool) {
	var text string
	switch {
	case isAbsent(a.Solution):
		return nil, false
	case json.Unmarshal(a.Solution, &text) == nil:
		return []byte(text), true
	default:
		return append(a.Solution, '\n'), true
	}
}

func isAbsent(field json.RawMessage) bool { return field == nil || bytes.Equal(field, []byte("null")) }
