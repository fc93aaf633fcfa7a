package spec_test

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/jackpot-search/jackpot/internal/must"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func instanceAt(path string) *jackpotv1.Instance {
	return &jackpotv1.Instance{Name: path, File: &jackpotv1.File{Path: path, Sha256: strings.Repeat("0a", 32)}}
}

func TestAnInstanceHasTheArmsOfItsSet(t *testing.T) {
	set := studyWith(t, `budget {time_seconds: 60 target: 5 stall_seconds: 9} each {pulls: 3 stall_seconds: 2}
		arms {name: "b" solver: "rcpspmax" params {key: "instance" value: "{instance}"}}
		arms {name: "c" resident: "x {instance}" params {key: "t" value: "{seconds}"} grid {key: "k" values: ["1", "2"]}}`)
	set.Spec.Instances = []*jackpotv1.Instance{instanceAt("a.sch"), instanceAt("b c.sch")}
	want, err := spec.Validate(set)
	must.Succeed(t, err)
	study := spec.ForInstance(set.GetSpec(), set.GetSpec().GetInstances()[1])
	got, err := spec.ExpandTimed(study, true)
	must.Succeed(t, err)
	if !slices.EqualFunc(got, want, func(a, b spec.Arm) bool {
		return a.Def.GetName() == b.Def.GetName() && a.Improver == b.Improver && a.Timed == b.Timed && len(a.Def.GetParams()) == len(b.Def.GetParams())
	}) || got[1].Def.GetParams()["instance"] != "b c.sch" || got[len(got)-1].Def.GetResident() != "x 'b c.sch'" {
		t.Errorf("the arms are %v, and the set's %v", got, want)
	}
	if !proto.Equal(study.GetBudget(), &jackpotv1.Budget{Pulls: 3, StallSeconds: 2, Target: proto.Float64(5)}) || len(study.GetFiles()) != 2 {
		t.Errorf("the study is %v", study)
	}
}

func TestAnInstancesNameStaysText(t *testing.T) {
	for _, name := range []string{"plain.sch", "a b", `it's "x"`, "$(echo no);`echo no`", `{word} {{word}} ${word}\`, "*"} {
		for _, command := range []string{
			`printf %s/{seed} {instance}`,
			`sh -c 'printf %s/{seed} {instance}'`,
			`sh -ec 'printf %s "{instance}/{seed}"'`,
			`bash -Ece 'printf %s/{seed} {instance}'`,
			"sh -c \"# don't split it\nprintf %s/{seed} {instance}\"",
			`env sh -c "printf %s '{instance}/{seed}'"`,
			`sh -c 'printf %s "$(printf %s {instance})/{seed}"'`,
			`sh -c 'printf %s "$0/{seed}"' {instance}`,
		} {
			study := spec.ForInstance(&jackpotv1.StudySpec{Arms: []*jackpotv1.Arm{{Command: command}}}, instanceAt(name))
			words, err := spec.Words(study.GetArms()[0].GetCommand())
			must.Succeed(t, err)
			for i := range words {
				words[i] = spec.Fill(words[i], spec.Values{Seed: 7, Params: texts{"word": "filled"}})
			}
			if got, err := exec.Command(words[0], words[1:]...).Output(); err != nil || string(got) != name+"/7" {
				t.Errorf("%s on %s runs %q, and prints %s: %v", command, name, words, got, err)
			}
		}
	}
}

func TestTheLargestSetIsAcceptedAndNoLarger(t *testing.T) {
	set := studyWith(t, `arms {name: "b" command: "x {instance}"}`)
	for i := range spec.MaxInstances {
		set.Spec.Instances = append(set.Spec.Instances, instanceAt(fmt.Sprintf("benchmarks/large/project-%05d.sch", i)))
	}
	_, err := spec.Validate(set)
	must.Succeed(t, err)
	set.Spec.Arms[1].Grid = gridOf(250)
	expectRefusal(t, set, "instances", "times 251 arms")
	set.Spec.Instances = append(set.Spec.Instances, instanceAt("more"))
	expectRefusal(t, set, "instances", "limit is 20000")
}
