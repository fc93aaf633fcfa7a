package server

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const lessonArms, bestLevel = 20, 13

func levels(study *pb.Study, prefix string) *pb.Study {
	study.Spec.Arms = nil
	for level := range lessonArms {
		study.Spec.Arms = append(study.Spec.Arms, &pb.Arm{Name: fmt.Sprint(prefix, level), Params: map[string]string{"level": strconv.Itoa(level)}})
	}
	return study
}

func levelValue(level int, seed int32) float64 {
	if level == bestLevel {
		return float64(seed % 100)
	}
	return float64(1000 + seed%100)
}

// shareOfBestLevel runs a study to its end, and returns the best arm's share of the last so many pulls.
func (r *rig) shareOfBestLevel(study *pb.Study, last int) float64 {
	r.create(study)
	var onBest []bool
	for asked := r.ask(study.GetName()); !asked.GetDone(); asked = r.ask(study.GetName()) {
		level, told := get(strconv.Atoi(asked.GetParams()["level"]))(r.t), answer(study.GetName(), asked)
		for i, seed := range asked.GetSeeds() {
			told.Results[i].Value, told.Results[i].Seconds, onBest = new(levelValue(level, seed)), new(1.0), append(onBest, level == bestLevel)
		}
		r.tell(told)
	}
	share := 0.0
	for _, hit := range onBest[len(onBest)-last:] {
		if hit {
			share += 1 / float64(last)
		}
	}
	return share
}

// With one pull for each arm and no memory, the best arm gets one pull in twenty.
func TestInstancesAndStudiesLearnWhichArmsAreWorthTrying(t *testing.T) {
	r := newRig(t)
	set := levels(askedSet("first", 12, 0), "a")
	set.Spec.Budget, set.Spec.Each, set.Spec.Seed = nil, &pb.Budget{Pulls: lessonArms}, new(uint64(1))
	if share := r.shareOfBestLevel(set, 4*lessonArms); share < 0.25 {
		t.Errorf("the last instances of a set gave the best arm %.2f of their pulls", share)
	}

	var export strings.Builder
	export.WriteString("instance,arm,value,seconds\n")
	for i := range 10 * lessonArms * 5 {
		level := i % lessonArms
		fmt.Fprintf(&export, "%d,renamed%d,%v,1\n", i/lessonArms/5, level, levelValue(level, int32(i*7919)))
	}
	for name, lesson := range map[string]*pb.Lesson{
		"a study":   {Source: &pb.Lesson_Study{Study: "first"}},
		"an export": {Source: &pb.Lesson_Export{Export: &pb.File{Path: "old.csv", Sha256: r.upload([]byte(export.String()))}}},
	} {
		const learners = 10 // One study's 20 pulls are too few to judge by.
		share := 0.0
		for seed := range uint64(learners) {
			learner := levels(askedStudy(fmt.Sprint("from ", name, seed), lessonArms), "renamed")
			learner.Spec.LearnFrom, learner.Spec.Seed = []*pb.Lesson{lesson}, &seed
			share += r.shareOfBestLevel(learner, lessonArms) / learners
		}
		if share < 0.15 {
			t.Errorf("after %s, the best arm had %.2f of the pulls", name, share)
		}
	}

	lost := askedStudy("lost", 1)
	lost.Spec.LearnFrom = []*pb.Lesson{{Source: &pb.Lesson_Study{Study: "missing"}}}
	if code := codeOf(r.Studies.CreateStudy(r.ctx, &pb.CreateStudyRequest{Study: lost})); code != codes.InvalidArgument {
		t.Errorf("learning from a missing study gave %v", code)
	}
}
