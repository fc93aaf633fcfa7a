package main

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func TestAnAskedPullIsNotSaidToStartFromTheBest(t *testing.T) {
	for command, want := range map[string]bool{"": false, "improve {incumbent}": true} {
		var said strings.Builder
		cmd := &cobra.Command{}
		cmd.SetErr(&said)
		arm := &jackpotv1.Arm{Name: "a", Command: command}
		(&bestOptions{}).explain(cmd, nil, &jackpotv1.Best{Seed: 1, Definition: arm, Given: &jackpotv1.Incumbent{Value: 18}})
		if strings.Contains(said.String(), "started from") != want {
			t.Errorf("with the command %q: %s", command, &said)
		}
	}
}
