package runner_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/runner"
	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func TestNoValueOfEnvIsShown(t *testing.T) {
	set := runner.NewSet(1, nil)
	defer set.Close()
	shell := func(script string) string { return spec.Quote("sh", "-c", script) }
	env := map[string]string{"KEY": "first-SECRET-line\n" + strings.Repeat("SECRET-", 300), "PIN": "4711", "THREADS": "1", "LOG": "{seed}"}
	for name, arm := range map[string]*jackpotv1.Arm{
		"echoed":          {Command: shell(`echo "bad key $KEY" >&2; echo pin $PIN; exit 1`)},
		"read as a value": {Command: shell(`echo "$PIN$KEY"`)},
		"by the check":    {Command: "echo 1", Check: shell(`echo "$KEY"; exit 1`)},
		"by a resident":   {Resident: shell(`read -r _; echo "$PIN $KEY"`)},
		"in a refusal":    {Command: "./first-SECRET-line"},
	} {
		arm.Env = env
		results := pull.NewResults(jackpotv1.Goal_GOAL_MINIMIZE, &jackpotv1.Lease{})
		results.Trace = new(pull.Trace)
		err := set.Run(t.Context(), pull.Task{Arm: arm, Scratch: t.TempDir()}, pull.Batch{Seeds: []int32{123456}}, results)
		shown := fmt.Sprint(results.Report.GetNotices(), *results.Trace, err)
		if strings.Contains(shown, "SECRET") || strings.Contains(shown, "4711") || !strings.Contains(shown, "***") {
			t.Errorf("%s: %s", name, shown)
		}
		if err == nil && arm.GetCommand() != "" && !strings.Contains(shown, `JACKPOT_SEED=123456 KEY="$KEY"`) {
			t.Errorf("%s: the command lacks its seed: %s", name, shown)
		}
	}
}
