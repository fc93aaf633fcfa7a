package spec

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackpot-search/jackpot/internal/spec/builtin"
	"github.com/jackpot-search/jackpot/internal/spec/units"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// SlotsPlaceholder is the number of slots that the pull takes. Expand fills it.
const SlotsPlaceholder = "slots"

// Slots is the number of slots that one pull of an expanded arm takes.
func Slots(arm *jackpotv1.Arm) int { return max(1, int(arm.GetSlots())) }

// SetSlots reads an arm's slots from text.
func SetSlots(arm *jackpotv1.Arm, text string) (err error) {
	if arm.Slots, err = units.Whole[int32](text); err == nil && arm.GetSlots() == 0 {
		return fmt.Errorf("%.80s is not above zero", text)
	}
	return err
}

// SetTimeout reads an arm's timeout from text: auto, none or a time.
func SetTimeout(arm *jackpotv1.Arm, text string) (err error) {
	if arm.NoTimeout = strings.EqualFold(text, "none"); arm.GetNoTimeout() || strings.EqualFold(text, "auto") {
		return nil
	}
	if arm.TimeoutSeconds, err = units.Seconds(text); err == nil && arm.GetTimeoutSeconds() == 0 {
		return fmt.Errorf("%.80s is not above zero; write none for no limit, or auto to let jackpot choose", text)
	}
	return err
}

// SetsResources reports whether a key of params or grid gives an arm its slots or its timeout.
func SetsResources(arm *jackpotv1.Arm, key string) bool {
	return slices.Contains(Placeholders(arm.GetSlotsFrom()+" "+arm.GetTimeoutFrom()), key)
}

// fillResources gives one arm of a grid the slots and the timeout that its params stand for.
func fillResources(arm *jackpotv1.Arm) (*jackpotv1.Arm, error) {
	if arm.GetSlotsFrom() == "" && arm.GetTimeoutFrom() == "" {
		return arm, nil
	}
	filled := shallowCopy(arm)
	filled.SlotsFrom, filled.TimeoutFrom = "", ""
	if _, isBuiltin := builtin.Lookup(arm.GetSolver()); isBuiltin { // It would refuse the keys as unknown options.
		filled.Params = maps.Clone(arm.GetParams())
		maps.DeleteFunc(filled.GetParams(), func(key, _ string) bool { return SetsResources(arm, key) })
	}
	fill := func(field, text string, set func(*jackpotv1.Arm, string) error) error {
		if text == "" {
			return nil
		}
		if words := Placeholders(text); len(words) != 1 || arm.GetParams()[words[0]] == "" {
			return fieldErrorf(field, "%.80q needs one placeholder, whose value is in the arm's grid or params", text)
		}
		return inField(field, cmp.Or(set(filled, Fill(text, Values{Params: arm.GetParams()})), checkSlotsAndTimeout(filled)))
	}
	return filled, cmp.Or(fill("slots_from", arm.GetSlotsFrom(), SetSlots), fill("timeout_from", arm.GetTimeoutFrom(), SetTimeout))
}

func checkResources(arm *jackpotv1.Arm) error {
	switch {
	case arm.GetMemoryBytes() < 0:
		return fieldErrorf("memory_bytes", "%d is negative", arm.GetMemoryBytes())
	case arm.GetSlots() != 0 && arm.GetSlotsFrom() != "":
		return fieldErrorf("slots_from", "give either slots or slots_from, not both")
	case arm.GetTimeoutFrom() != "" && (arm.GetTimeoutSeconds() != 0 || arm.GetNoTimeout()), arm.GetNoTimeout() && arm.GetTimeoutSeconds() != 0:
		return fieldErrorf("timeout_seconds", "give only one of timeout_seconds, timeout_from and no_timeout")
	case len(arm.GetSlotsFrom())+len(arm.GetTimeoutFrom()) > 2*MaxNameBytes:
		return fmt.Errorf("slots and timeout pass the limit of %d bytes", 2*MaxNameBytes)
	}
	for i, label := range arm.GetRequires() {
		if err := CheckName(label); err != nil {
			return inField(indexed("requires", i), err)
		}
	}
	return checkSlotsAndTimeout(arm)
}

func checkSlotsAndTimeout(arm *jackpotv1.Arm) error {
	if arm.GetSlots() < 0 || arm.GetSlots() > MaxSlots {
		return fieldErrorf("slots", "%d is not between 1 and the limit of %d", arm.GetSlots(), MaxSlots)
	}
	return inField("timeout_seconds", checkSeconds(arm.GetTimeoutSeconds()))
}
