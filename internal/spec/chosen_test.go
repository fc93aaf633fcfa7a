package spec_test

import (
	"maps"
	"testing"

	"github.com/jackpot-search/jackpot/internal/must"
	"github.com/jackpot-search/jackpot/internal/spec"
)

type texts = map[string]string

// expandedWith gives the arms that a text adds to a valid study with a time budget.
func expandedWith(t *testing.T, text string) []spec.Arm {
	t.Helper()
	arms, err := spec.Validate(studyWith(t, `budget {time_seconds: 60} arms {name: "b" `+text+`}`))
	must.Succeed(t, err)
	return arms[1:]
}

func TestWhichArmsAreToldAndTimed(t *testing.T) {
	for text, want := range map[string][2]bool{
		`command: "x"`:                                             {false, true},
		`command: "x" no_timeout: true`:                            {false, false},
		`command: "x {seconds}"`:                                   {true, true},
		`command: "x {seconds}" timeout_seconds: 5`:                {true, false},
		`command: "x {{seconds}} ${seconds}"`:                      {false, true},
		`command: "x" env {key: "T" value: "{seconds}"}`:           {true, true},
		`command: "x {seconds}" grid {key: "seconds" values: "5"}`: {false, true},
		`command: "x {seconds}" ranges {key: "seconds" to: 5}`:     {false, true},
		`resident: "x" params {key: "t" value: "{seconds}"}`:       {true, true},
		`params {key: "t" value: "{seconds}"}`:                     {true, true},
		``:                                                         {false, false},
	} {
		arm := expandedWith(t, text)[0]
		if got := [2]bool{arm.Told, arm.Timed}; got != want || spec.UsesSeconds(arm.Def) != arm.Told {
			t.Errorf("%s: told and timed are %v, want %v", text, got, want)
		}
	}
}

func TestChosenValuesBecomeParams(t *testing.T) {
	const span = ` ranges {key: "temp" from: 0.1 to: 10}`
	for text, want := range map[string]texts{
		`command: "x {temp} {seconds}"` + span:                                          {"temp": "0.25", "seconds": "1.5"},
		`resident: "x" params {key: "t" value: "{seconds}s {{seconds}} {seed}"}` + span: {"temp": "0.25", "t": "1.5s {{seconds}} {seed}"},
	} {
		arm := expandedWith(t, text)[0].Def
		before := maps.Clone(arm.GetParams())
		ran := spec.WithChosen(arm, spec.Chosen(arm, []float64{0.25}, 1.5))
		if !maps.Equal(ran.GetParams(), want) || len(ran.GetRanges()) != 0 || !maps.Equal(arm.GetParams(), before) {
			t.Errorf("%s ran as %v, and is now %v", text, ran, arm)
		}
		if spec.WithChosen(arm, spec.Chosen(arm, nil, 0)) != arm {
			t.Errorf("%s was copied although nothing was chosen", text)
		}
	}
}

func TestAGridGivesSlotsAndTimeouts(t *testing.T) {
	arms := expandedWith(t, `command: "x -t {slots} {{slots}}" slots_from: "{n}" timeout_from: "{t}"
		grid {key: "n" values: ["1", "4"]} grid {key: "t" values: ["2m", "none", "auto"]}`)
	for i, arm := range arms {
		def, slots := arm.Def, []int{1, 4}[i/3]
		command := spec.Fill(def.GetCommand(), spec.Values{Params: def.GetParams()})
		if spec.Slots(def) != slots || command != "x -t "+def.GetParams()["n"]+" {slots}" || def.GetSlotsFrom()+def.GetTimeoutFrom() != "" ||
			def.GetTimeoutSeconds() != []float64{120, 0, 0}[i%3] || def.GetNoTimeout() != (i%3 == 1) || arm.Timed != (i%3 == 2) {
			t.Errorf("arm %d is %v", i, arm)
		}
	}
}

func TestSlotsAreFilledWithoutAddingAParam(t *testing.T) {
	def := expandedWith(t, `resident: "x {slots}" slots: 3 env {key: "N" value: "{slots}"} params {key: "n" value: "{slots}"}`)[0].Def
	if def.GetResident() != "x 3" || def.GetEnv()["N"] != "3" || !maps.Equal(def.GetParams(), texts{"n": "3"}) {
		t.Errorf("got %v", def)
	}
	if def := expandedWith(t, `command: "x {slots}" slots: 3 params {key: "slots" value: "9"}`)[0].Def; def.GetCommand() != "x {slots}" {
		t.Errorf("the param did not win: %v", def)
	}
	def = expandedWith(t, `solver: "maxsat" timeout_from: "{t}s" params {key: "instance" value: "data/in.txt"} grid {key: "t" values: "2"}`)[0].Def
	if def.GetTimeoutSeconds() != 2 || len(def.GetParams()) != 1 {
		t.Errorf("got %v", def)
	}
}
