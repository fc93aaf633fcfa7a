package redact

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"

	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func TestCommandsLoseEveryValueAndKeepTheRest(t *testing.T) {
	env := New(&pb.Arm{Env: map[string]string{"PIN": "42", "KEY": "it's a key", "a-b": "x y"}})
	for command, want := range map[string]string{
		`JACKPOT_SEED=7 KEY='it'\''s a key' PIN=42 solve -n=42`:  `JACKPOT_SEED=7 KEY="$KEY" PIN="$PIN" solve -n=42`,
		`env 'KEY=it'\''s a key' PIN=42 'a-b=x y' solve 'x=1 2'`: `env KEY="$KEY" PIN="$PIN" a-b="$a-b" solve 'x=1 2'`,
		`PIN="$PIN" solve`: `PIN="$PIN" solve`,
	} {
		if got := env.command(command); got != want {
			t.Errorf("%s became %s", command, got)
		}
	}
}

func TestStatusHoldsNoValue(t *testing.T) {
	arm := &pb.Arm{Env: map[string]string{"KEY": "SECRET-1", "LONGER": "SECRET-1-AND-MORE", "URL": "SECRET-2/{seed}", "THREADS": "1"}}
	status := &pb.StudyStatus{
		Message: "bad key SECRET-1", Best: &pb.Best{Definition: arm}, Unconfirmed: &pb.Unconfirmed{Pull: &pb.Best{Definition: arm}},
		Arms:    []*pb.ArmStatus{{SetAside: "SECRET-2/17"}},
		Notices: []*pb.Notice{{Text: "exit status 1", Output: "SECRET-1-AND-MORE", Command: "KEY=SECRET-1 solve"}},
	}
	hidden := New(arm).Status(status)
	if text := prototext.Format(hidden); strings.Contains(text, "SECRET") || strings.Contains(text, "MORE") || !strings.Contains(text, "exit status 1") {
		t.Error(text)
	}
	if arm.GetEnv()["KEY"] != "SECRET-1" || status.GetMessage() != "bad key SECRET-1" {
		t.Error("the original has changed")
	}
}
