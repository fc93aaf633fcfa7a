package rcpspmax

import (
	"bytes"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/solvers/verify"
)

// One project in both formats. Activities 2 and 3 cannot overlap, and 4 follows 2: the optimum is 7.
const (
	pattersonFile = "5 2\n\n4 9\n\n0 0 0 2 2\n  3\n3 3 1 1 4\n2 2 1 1 5\n4 1 8 1 5\n0 0 0 0\n"
	stars         = "************************************************************************\n"
	psplibFile    = stars + "file with basedata            : own.bas\n" + stars + `projects                      :  1
jobs (incl. supersource/sink ):  5
horizon                       :  9
RESOURCES
  - renewable                 :  2   R
  - nonrenewable              :  0   N
  - doubly constrained        :  0   D
` + stars + `PROJECT INFORMATION:
pronr.  #jobs rel.date duedate tardcost  MPM-Time
    1      3      0        7        1        7
` + stars + `PRECEDENCE RELATIONS:
jobnr.    #modes  #successors   successors
   1        1          2           2   3
   2        1          1           4
   3        1          1           5
   4        1          1           5
   5        1          0
` + stars + `REQUESTS/DURATIONS:
jobnr. mode duration  R 1  R 2
------------------------------------------------------------------------
  1      1     0       0    0
  2      1     3       3    1
  3      1     2       2    1
  4      1     4       1    8
  5      1     0       0    0
` + stars + "RESOURCEAVAILABILITIES:\n  R 1  R 2\n    4    9\n" + stars
)

func TestPlainProjectsAreSolvedInTheirOwnNumbering(t *testing.T) {
	for _, file := range []string{pattersonFile, psplibFile} {
		in := mustRead(t, strings.ReplaceAll(file, "\n", "\r\n"))
		text := in.Text(NewWalker(in, 1).Walk(t.Context(), 1, nil).Schedule)
		if makespan, err := verify.Schedule(file, string(text)); makespan != 7 || err != nil || !bytes.HasPrefix(text, []byte("1 0\n2 0\n")) {
			t.Errorf("%q has the makespan %d: %v", text, makespan, err)
		}
		if _, err := in.ReadSchedule(bytes.NewReader(text)); err != nil {
			t.Error(err)
		}
		for solution, want := range map[string]string{"1 0\n2 0\n3 3\n4 2\n5 9\n": "activity 4 starts", "1 0\n2 0\n3 2\n4 3\n5 9\n": "overload"} {
			_, readErr := in.ReadSchedule(strings.NewReader(solution))
			_, verifyErr := verify.Schedule(file, solution)
			for _, err := range []error{readErr, verifyErr} {
				if err == nil || !strings.Contains(err.Error(), want) {
					t.Errorf("%q: got %v, want %s", solution, err, want)
				}
			}
		}
	}
}

func TestBadPlainProjectsNameTheirFormat(t *testing.T) {
	for _, test := range []struct{ text, cause, format string }{
		{psplibFile[:120], "cut short", "PSPLIB"},
		{strings.Replace(psplibFile, "0   N", "2   N", 1), "non-renewable", "PSPLIB"},
		{strings.Replace(psplibFile, "2        1          1", "2        3          1", 1), "single-mode", "PSPLIB"},
		{strings.Replace(psplibFile, "3      0", "3      4", 1), "release date", "PSPLIB"},
		{strings.Replace(pattersonFile, "8 1 5", "8 1 6", 1), "a successor", "Patterson"},
		{pattersonFile + "7", "follows the end", "Patterson"},
		{"0 0\n", "dummies", "Patterson"},
	} {
		_, err := Read(strings.NewReader(test.text))
		if err == nil || !strings.Contains(err.Error(), test.cause) || !strings.Contains(err.Error(), test.format) {
			t.Errorf("got %v, want %s and %s", err, test.cause, test.format)
		}
	}
}
