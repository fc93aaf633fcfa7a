package portfolio_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/must"
	"github.com/jackpot-search/jackpot/internal/portfolio"
)

const setArm = "arms: [{name: a, command: 'solve {seed} {instance}', solution: '{instance}.sol'}]\n"

// instancesOf spells each instance as name=path, and then :known.
func instancesOf(p *portfolio.Portfolio) string {
	var all []string
	for _, instance := range p.Study.GetSpec().GetInstances() {
		text := instance.GetName() + "=" + instance.GetFile().GetPath()
		if instance.Known != nil {
			text += fmt.Sprint(":", instance.GetKnown())
		}
		all = append(all, text)
	}
	return strings.Join(all, " ")
}

func TestInstancesAndFilesLeaveEachOtherOut(t *testing.T) {
	path := write(t, "goal: min\neach: {pulls: 3}\ninstances: .\nfiles: [solve.sh, x]\nlearn_from: [old.csv, monday]\n"+setArm,
		"x/a.sch", "y/a.sch", "y/b.sch", "y/b.sch.sol", "y/.DS_Store", "solve.sh", "old.csv", "out/b.sch.sol")
	p := load(t, path, filepath.Join(filepath.Dir(path), "out"))
	study := p.Study.GetSpec()
	if got := instancesOf(p); got != "a.sch=y/a.sch b.sch=y/b.sch" || len(study.GetFiles()) != 2 {
		t.Errorf("the instances are %s, and the files %v", got, study.GetFiles())
	}
	if lessons := study.GetLearnFrom(); lessons[0].GetExport().GetPath() != "old.csv" || lessons[1].GetStudy() != "monday" {
		t.Errorf("it learns from %v", lessons)
	}
	hashes := map[string]bool{}
	for file := range p.Files() {
		hashes[file.GetSha256()] = true
	}
	if len(hashes) != 5 {
		t.Errorf("%d files are to be uploaded", len(hashes))
	}
}

func TestInstancesOfOneNameKeepTheirFolders(t *testing.T) {
	outside := filepath.Dir(write(t, "", "x/a.sch", "y/a.sch", "y/b.sch"))
	for path, want := range map[string]string{
		write(t, head+"instances: d\nfiles: [d/*]\n"+setArm, "d/x/a", "d/y/a", "d/b"):                               "b=d/b d/x/a=d/x/a d/y/a=d/y/a",
		write(t, head+fmt.Sprintf("instances: ['%s/x/a.sch', '%[1]s/y/a.sch', '%[1]s/y/b.sch']\n", outside)+setArm): "b.sch=b.sch x/a.sch=x/a.sch y/a.sch=y/a.sch",
	} {
		if p := load(t, path); instancesOf(p) != want || len(p.Study.GetSpec().GetFiles()) != 0 {
			t.Errorf("got %s and the files %v, want %s", instancesOf(p), p.Study.GetSpec().GetFiles(), want)
		}
	}
}

func withKnown(t *testing.T, table string) string {
	path := write(t, head+"instances: d\nknown: d/known.csv\n"+setArm, "d/a.sch.gz", "d/é b.sch", "d/=c.sch")
	must.Succeed(t, os.WriteFile(filepath.Join(filepath.Dir(path), "d/known.csv"), []byte(table), 0o600))
	return path
}

func TestKnownValuesAsSpreadsheetsSaveThem(t *testing.T) {
	for _, table := range []string{
		"a.sch.gz,1234.5\né b.sch,-7\n=c.sch,infeasible\n",
		"\ufefffile,lower_bound,best_known\r\na.sch,1,1234.5\r\n\r\n,,\r\né b,,-7\r\n",
		"sep=;\nResults, as of May;;\nInstance;Cost;\nA;1.234,5;\n\xe9 b;-7;\n'=c;;\n",
		"name\tvalue\rsets/d/a.sch\t1 234,5\r\"e\u0301 b\"\t−7\r",
		"file,bound,best\n,(s),(min)\na,1,1234.5\né b,,-7\n",
		"instance,best,best_known\na,9,1234.5\né b,9,-7\n",
		",cost\na,1234.5\né b,-7\n",
		"no,name,value\n1, d\\a.sch ,\"1,234.50\"\n2,é b,-7.0\n",
	} {
		p := load(t, withKnown(t, table))
		if got := instancesOf(p); got != "=c.sch=d/=c.sch a.sch.gz=d/a.sch.gz:1234.5 é b.sch=d/é b.sch:-7" || len(p.Hints) != 0 {
			t.Errorf("%q gives %s and the hints %q", table, got, p.Hints)
		}
	}
	if p := load(t, withKnown(t, "a,1\nz,2\n")); len(p.Hints) != 1 || !strings.Contains(p.Hints[0], `"z"`) {
		t.Errorf("the hints are %q", p.Hints)
	}
	for table, cause := range map[string]string{
		"a;1.234\n": "grouped digits or decimals", "name,value\na,12,5\n": "needs quotes", "a,1\na,2\n": "line 2", "a,1.5k\n": "suffix", "a 1\n": "no row",
		"a,\"7,125\"\né b,\"6,5\"\n": "grouped digits or decimals", "a\t1.234.567\né b\t1.234\n": "grouped digits or decimals", "a,1,234\né b,987\n": "needs quotes",
	} {
		expectMistake(t, withKnown(t, table), "4:", cause)
	}
}

func TestMistakesInSets(t *testing.T) {
	const set = head + "instances: a.sch\n"
	for text, cause := range map[string]string{
		head + setArm[:len(setArm)-1]:                                                  "needs the study's instances",
		head + oneArm + "instances: a.sch":                                             "no arm uses {instance}",
		head + setArm + "instances: []":                                                "at least one",
		head + oneArm + "each: {pulls: 1}":                                             "has none",
		head + oneArm + "known: a.sch":                                                 "has none",
		head + oneArm + "learn_from: old.csv":                                          "does not exist",
		set + setArm + "start: {solution: b.sch, value: 1}":                            "several instances",
		set + "arms: [{name: a, command: 'x {instance}', solution: '{instance}'}]":     "already the path",
		set + "arms: [{name: a, solver: rcpspmax, params: {instance: b.sch}}]":         "each of them in turn",
		head + "arms: [{name: a, solver: rcpspmax, params: {instance: '{instance}'}}]": "needs the study's instances",
		head + "arms: [{name: a, solver: rcpspmax, grid: {instance: [a.sch, b.sch]}}]": "list them under instances",
	} {
		expectMistake(t, write(t, text, "a.sch", "b.sch"), fmt.Sprintf("%d:", strings.Count(text, "\n")+1), cause)
	}
}
