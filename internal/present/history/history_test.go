package history

import (
	"context"
	"encoding/csv"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/jackpot-search/jackpot/internal/property"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

type page = jackpotv1.ListPullsResponse

// listing serves pages whose tokens are their positions.
func listing(pages ...*page) Lister {
	return func(_ context.Context, request *jackpotv1.ListPullsRequest) (*page, error) {
		i, _ := strconv.Atoi(request.GetPageToken())
		if i+1 < len(pages) {
			pages[i].NextPageToken = strconv.Itoa(i + 1)
		}
		return pages[i], nil
	}
}

func onePull(arm string, value float64, outcome jackpotv1.Outcome) *page {
	return &page{
		ArmNames: []string{"unused", arm}, Arms: []int32{1}, Seeds: []int32{7},
		Values: []float64{value}, Seconds: []float32{0.00003}, Outcomes: []jackpotv1.Outcome{outcome},
	}
}

func TestRows(t *testing.T) {
	var out strings.Builder
	err := WriteCSV(t.Context(), &out, minimizing, listing(
		onePull("kway", 1234567890123, jackpotv1.Outcome_OUTCOME_OK),
		&page{},
		onePull("=1+1", -0.5, jackpotv1.Outcome_OUTCOME_INTERRUPTED),
		onePull(`a,"b"`, math.NaN(), jackpotv1.Outcome_OUTCOME_NO_SOLUTION),
		onePull(" @x;=y", math.NaN(), jackpotv1.Outcome_OUTCOME_ERROR),
	))
	want := `arm,seed,value,seconds,outcome
kway,7,1234567890123,0.00003,ok
'=1+1,7,-0.5,0.00003,interrupted
"a,""b""",7,,0.00003,no-solution
"' @x;=y",7,,0.00003,error
`
	if err != nil || out.String() != want {
		t.Errorf("got %v and\n%s", err, out.String())
	}
}

func TestNamesAndValuesReadBackExactly(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		arm, value := rapid.StringMatching(`[a-zé]["', ;=a-z]*`).Draw(t, "arm"), rapid.Float64Range(-1e19, 1e19).Draw(t, "value")
		var out strings.Builder
		if err := WriteCSV(t.Context(), &out, minimizing, listing(onePull(arm, value, jackpotv1.Outcome_OUTCOME_OK))); err != nil {
			t.Fatal(err)
		}
		rows, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		if read, err := strconv.ParseFloat(rows[1][2], 64); err != nil || read != value || rows[1][0] != arm {
			t.Fatalf("read back %q", rows[1])
		}
	})
}

func TestAFailedCallWritesNothing(t *testing.T) {
	missing := errors.New("no such study")
	var out strings.Builder
	err := WriteCSV(t.Context(), &out, minimizing, func(context.Context, *jackpotv1.ListPullsRequest) (*page, error) { return nil, missing })
	if !errors.Is(err, missing) || out.Len() > 0 {
		t.Errorf("got %v and %q", err, out.String())
	}
}

func TestAClosedOutputEndsTheFetching(t *testing.T) {
	reader, writer := io.Pipe()
	reader.Close()
	endless := func(context.Context, *jackpotv1.ListPullsRequest) (*page, error) {
		return &page{NextPageToken: "more"}, nil
	}
	if err := WriteCSV(t.Context(), writer, minimizing, endless); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkWriteCSV(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	full := &page{ArmNames: []string{"rb/ctype=rm/niter=10"}, Arms: make([]int32, pagePulls)}
	for range pagePulls {
		full.Seeds, full.Values = append(full.Seeds, random.Int32()), append(full.Values, random.NormFloat64())
		full.Seconds, full.Outcomes = append(full.Seconds, random.Float32()), append(full.Outcomes, jackpotv1.Outcome_OUTCOME_OK)
	}
	for b.Loop() {
		if err := WriteCSV(b.Context(), io.Discard, minimizing, listing(full)); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.N*pagePulls)/b.Elapsed().Seconds(), "rows/s")
}

var minimizing = &jackpotv1.Study{Name: "s", Status: &jackpotv1.StudyStatus{Goal: jackpotv1.Goal_GOAL_MINIMIZE}}

// detailed has a plain pull, a lease of two with ranges, and a long run that failed.
func detailed() *page {
	const ok = jackpotv1.Outcome_OUTCOME_OK
	curve := &jackpotv1.Curve{Seconds: []float32{1, 2, 3}, Values: []float64{9, 7, 6}}
	return &page{
		ArmNames: []string{"a", "b"}, Arms: []int32{0, 1, 1, 0}, Seeds: []int32{1, 2, 3, 4}, ChosenKeys: []string{"seconds", "temp"},
		Values: []float64{5, 8, 7, math.NaN()}, Seconds: []float32{0.5, 1, 4, 3},
		Outcomes: []jackpotv1.Outcome{ok, ok, jackpotv1.Outcome_OUTCOME_STOPPED, jackpotv1.Outcome_OUTCOME_ERROR},
		Details: []*jackpotv1.PullDetails{
			{First: 1, Count: 2, Chosen: map[string]string{"temp": "-0.25", "seconds": "4"}, Curve: curve}, {First: 3, Count: 1, Curve: curve},
		},
	}
}

func TestChosenParamsHaveColumns(t *testing.T) {
	var out strings.Builder
	err := WriteCSV(t.Context(), &out, minimizing, listing(detailed()))
	want := "arm,seed,value,seconds,outcome,{seconds},temp\na,1,5,0.5,ok,,\nb,2,8,1,ok,4,-0.25\nb,3,7,4,stopped,4,-0.25\na,4,,3,error,,\n"
	if err != nil || out.String() != want {
		t.Errorf("got %v and\n%s", err, out.String())
	}
}

func TestProgressHasOnlyValuesThatCounted(t *testing.T) {
	var out strings.Builder
	err := WriteProgress(t.Context(), &out, minimizing, listing(detailed()))
	want := "arm,run,seconds,value\na,1,0.5,5\na,1,0.5,\nb,2,1,8\nb,2,1,\nb,3,1,9\nb,3,2,7\nb,3,4,\na,4,3,\n"
	if err != nil || out.String() != want {
		t.Errorf("got %v and\n%s", err, out.String())
	}
}
