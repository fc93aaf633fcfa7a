package worker

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/spec"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// improvedTwice has the values 9, 12 and 8 against a best of 10, and the last one's solution at path.
func improvedTwice(path string) *pull.Results {
	results := pull.NewResults(pb.Goal_GOAL_MINIMIZE, &pb.Lease{Best: proto.Float64(10)})
	add := func(value float64, solution *pull.Solution) {
		results.Add(pull.Result{Outcome: pb.Outcome_OUTCOME_OK, Value: value, HasValue: true}, solution)
	}
	add(9, &pull.Solution{})
	add(12, nil)
	add(8, &pull.Solution{Path: path})
	return results
}

func TestOversizedSolutionMakesErrorsOfTheImprovements(t *testing.T) {
	path := filepath.Join(t.TempDir(), "sparse")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, spec.MaxSolutionBytes+1)); err != nil {
		t.Fatal(err)
	}
	got := newReport(&pb.LeaseID{}, improvedTwice(path), nil)
	want := []pb.Outcome{pb.Outcome_OUTCOME_ERROR, pb.Outcome_OUTCOME_OK, pb.Outcome_OUTCOME_ERROR}
	if !slices.Equal(got.message.GetOutcomes(), want) || got.uploads != nil || len(got.message.GetNotices()) != 1 {
		t.Errorf("got %v", got.message)
	}
	if _, err := os.Stat(path); err == nil {
		t.Error("the file remains")
	}
}

func TestLostSolutionReturnsThePulls(t *testing.T) {
	got := newReport(&pb.LeaseID{}, improvedTwice(filepath.Join(t.TempDir(), "gone")), nil).message
	if len(got.GetOutcomes()) > 0 || got.GetSolution() != nil || got.GetTrouble() == "" {
		t.Errorf("got %v", got)
	}
}

func TestTheLargestReportCanBeSent(t *testing.T) {
	text := strings.Repeat("é\xff", 1<<20)
	results := pull.NewResults(pb.Goal_GOAL_MINIMIZE, &pb.Lease{})
	for range maxReportPulls {
		results.Add(pull.Result{Outcome: pb.Outcome_OUTCOME_OK}, nil)
	}
	results.Solution = &pull.Solution{Content: make([]byte, spec.MaxInlineBytes)}
	for i := range 100 {
		results.Notify(&pb.Notice{Text: text[i:], Command: text, Output: text})
	}
	encoded, err := proto.Marshal(newReport(&pb.LeaseID{}, results, errors.New(text)).message)
	if err != nil || len(encoded) > maxMessageBytes {
		t.Errorf("the report has %d bytes: %v", len(encoded), err)
	}
}
