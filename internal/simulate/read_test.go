package simulate

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/jackpot-search/jackpot/policy"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const clean = "arm,value,seconds\na,1.5,1\na,,2\n-b,3,0.5\n"

func read(t testing.TB, text string) *Trace {
	t.Helper()
	trace, err := Read(strings.NewReader(text), jackpotv1.Goal_GOAL_MINIMIZE)
	if err != nil {
		t.Fatal(err)
	}
	return trace
}

func gzipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(text)) // A buffer takes anything.
	writer.Close()
	return packed.String()
}

func TestReadsRowsAsPayoffs(t *testing.T) {
	trace := read(t, clean)
	want := []Pull{{Payoff: -1.5, Seconds: 1}, {Payoff: policy.NoSolution, Seconds: 2}}
	if len(trace.Arms) != 2 || !reflect.DeepEqual(trace.arm("a").Pulls, want) || trace.Round != 2 {
		t.Errorf("read %+v", trace)
	}
}

func TestUnderSatisfyAnOkPullNeedsNoValue(t *testing.T) {
	trace, err := Read(strings.NewReader("arm,value,seconds,outcome\na,,1,ok\nb,,1,stopped\n"), jackpotv1.Goal_GOAL_SATISFY)
	if err != nil || trace.Arms[0].Pulls[0].Payoff != 0 || trace.Arms[1].Pulls[0].Payoff != policy.NoSolution {
		t.Fatal(trace, err)
	}
}

func TestReadsFilesAsPeopleSaveThem(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	for name, text := range map[string]string{
		"gzip":           gzipped(clean),
		"BOM and CRLF":   "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16 tabs":    utf16,
		"decimal commas": "sep=;\nArm;Value;Seconds\na;1,5;1\na;;2\n-b;3;0,5",
		"title":          "Runs, by arm\n\n" + clean + ",,\n  \n",
		"spaces":         "arm , value, seconds\n -b , 3, 0.5\n\"a\", \"1.5\", 1\na, NA, 2\n",
		"joined":         "arm,value,seconds\na,1.5,1\narm,value,seconds\na,1e20,2\n-b,3,0.5\n",
		"export":         "arm,seed,value,seconds,outcome\na,7,1.5,1,ok\n'-b,8,3,0.5,ok\na,9,,2,no-solution\nc,10,0,0.1,interrupted\n",
	} {
		t.Run(name, func(t *testing.T) {
			if got, want := read(t, text), read(t, clean); !reflect.DeepEqual(got, want) {
				t.Errorf("read %+v, want %+v", got, want)
			}
		})
	}
}

func TestNamesTheFaultOfABadTrace(t *testing.T) {
	const header = "arm,value,seconds\n"
	var manyArms strings.Builder
	for arm := range 20_001 {
		fmt.Fprintf(&manyArms, "%d,1,1\n", arm)
	}
	for want, text := range map[string]string{
		"no header names":                  "solver,cost,time\na,1,1\n",
		"bare CR":                          strings.ReplaceAll(clean, "\n", "\r"),
		"a spreadsheet's summary":          clean + "Total,4.5,3.5\n",
		"no finished pulls":                header,
		"no row has a value":               header + "a,,1\n",
		"look real":                        header + "a,1,1\na,7.31e25,1\n",
		"too large to hold":                header + "a,9007199254740993,1\n",
		`value: "0x10"`:                    header + "a,0x10,1\n",
		`value: "1_000"`:                   header + "a,1_000,1\n",
		`value: "1 000"`:                   header + "a,1 000,1\n",
		`value: "1.234,5"`:                 "arm;value;seconds\na;1.234,5;1\n",
		"the file has both points":         "arm;value;seconds\na;981;0,5\na;1.231;0,5\n",
		"both points and commas":           "arm;value;seconds\na;999,5;1\na;1.234;1\n",
		"line 2: the run has no name":      "arm,run,seconds,value\na,,1,1\n",
		"line 3: the instance has no name": "instance,arm,seconds,value\nx,a,1,1\n,a,1,1\n",
		`instance "y": no row has a value`: "instance,arm,seconds,value\ny,a,1,\nz,a,1,\n",
		`line 3: value: "1,234"`:           header + "a,1,1\na,\"1,234\",1\n",
		"line 2: the header has 3":         header + "a,1,5,1\n",
		"this row has 2":                   header + "a,1\n",
		"seconds must be":                  header + "a,1,-1\n",
		"took 0 seconds":                   header + "a,1,0\n",
		"the arm has no name":              header + ",1,1\n",
		"line 2: extraneous":               header + "\"a,1,1\nb,1,1\n",
		"longer than 1 MiB":                gzipped(header + "\"" + strings.Repeat("a,1,1\n", 1<<18)),
		"unexpected EOF":                   gzipped(clean)[:40],
		"more than 20000 arms":             header + manyArms.String(),
	} {
		if _, err := Read(strings.NewReader(text), jackpotv1.Goal_GOAL_MINIMIZE); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestReadsAGridsOptionsFromNames(t *testing.T) {
	for name, want := range map[string]policy.Arm{
		"lkh/3opt":          {Family: "lkh/3opt"},
		"k=3":               {Family: "k=3"},
		"a/b/in=x/y.txt/k=": {Family: "a/b", Options: []policy.Option{{Key: "in", Value: "x/y.txt"}, {Key: "k"}}},
	} {
		if got := describe(name); !reflect.DeepEqual(got, want) {
			t.Errorf("%s is %+v, want %+v", name, got, want)
		}
	}
}

// FuzzRead checks that whatever is accepted can be replayed and scored.
func FuzzRead(f *testing.F) {
	f.Add(clean)
	f.Add(gzipped(clean))
	f.Add("arm;value;seconds;outcome\ng/a=1/b=1;1,5;1;ok\ng/a=1/b=2;-9e19;2;ok\ng/a=2/b=1;;1;error\ng/a=2/b=2;1e-300;1\n")
	f.Fuzz(func(t *testing.T, text string) {
		trace, err := Read(strings.NewReader(text), jackpotv1.Goal_GOAL_MAXIMIZE)
		if err != nil || trace.Check(1e7) != nil { // The large budget leaves only quick replays.
			return
		}
		cell := simulate(t, Plan{Traces: []Set{{trace}}, Rounds: []float64{3}, Reps: 1}, "ladder")[0]
		if math.IsNaN(cell.MeanBest) || !(cell.Speedup > 0 && cell.Clairvoyant.Speedup > 0) {
			t.Errorf("got %+v", cell)
		}
	})
}
