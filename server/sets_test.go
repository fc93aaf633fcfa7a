package server

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"google.golang.org/grpc/codes"

	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func askedSet(name string, instances int, pulls int64) *pb.Study {
	set := askedStudy(name, pulls)
	for i := range instances {
		path := fmt.Sprintf("=é %03d", i)
		set.Spec.Instances = append(set.Spec.Instances, &pb.Instance{Name: path, File: &pb.File{Path: path, Content: []byte(path)}})
	}
	return set
}

func (r *rig) instances(name string) []*pb.InstanceStatus {
	set := get(r.Studies.GetStudy(r.ctx, &pb.GetStudyRequest{Name: name}))(r.t)
	all := set.GetStatus().GetInstances()
	for token := set.GetNextInstancesToken(); token != ""; {
		page := get(r.Studies.ListInstances(r.ctx, &pb.ListInstancesRequest{PageToken: token}))(r.t)
		all, token = append(all, page.GetInstances()...), page.GetNextPageToken()
	}
	return all
}

// solveSet answers so many leases of the set "s", or all, with solutions that name their instance.
func (r *rig) solveSet(leases int) {
	const name = "s"
	for ; leases > 0; leases-- {
		asked := r.ask(name)
		if asked.GetDone() {
			return
		}
		told := answer(name, asked)
		for _, result := range told.GetResults() {
			result.Solution = fmt.Append(nil, asked.GetInstance().GetName(), result.GetValue())
		}
		if !r.tell(told) {
			r.t.Fatalf("the lease %s was not accepted", asked.GetLease())
		}
	}
}

func TestASetKeepsEachInstancesResultsApartAcrossARestart(t *testing.T) {
	const count, budget = 210, 450
	r := newRig(t)
	r.create(askedSet("s", count, budget))
	r.solveSet(100)
	r = r.restart()
	r.solveSet(math.MaxInt)
	r = r.restart()

	best, pulls := map[string]float64{}, 0
	for request := (&pb.ListPullsRequest{Study: "s", PageSize: 2}); ; {
		page := get(r.Studies.ListPulls(r.ctx, request))(t)
		for _, value := range page.GetValues() {
			if old, has := best[page.GetInstance()]; !has || value < old {
				best[page.GetInstance()] = value
			}
			pulls++
		}
		if request.PageToken = page.GetNextPageToken(); request.GetPageToken() == "" {
			break
		}
	}
	instances := r.instances("s")
	if status := r.status("s"); pulls != budget || status.GetPulls() != budget || len(instances) != count || status.GetSet().GetAnswered() != count {
		t.Fatalf("%d pulls and %d instances are listed: %v", pulls, len(instances), status.GetSet())
	}
	for _, instance := range instances {
		name, value := instance.GetName(), instance.GetBest().GetValue()
		solution := get(r.download(instance.GetBest().GetSolutionSha256()))(t)
		if value != best[name] || string(solution) != fmt.Sprint(name, value) {
			t.Fatalf("%s has the best %v and the solution %q, and its pulls reach %v", name, value, solution, best[name])
		}
	}
	own := get(r.Studies.GetStudy(r.ctx, &pb.GetStudyRequest{Name: instances[7].GetStudy()}))(t)
	if own.GetSet() != "s" || own.GetInstance() != instances[7].GetName() || own.GetStatus().GetPulls() != instances[7].GetPulls() {
		t.Fatal(own)
	}
}

func TestAnInstanceComesAndGoesOnlyWithItsSet(t *testing.T) {
	r := newRig(t)
	r.create(askedSet("s", 2, 20))
	r.solveSet(math.MaxInt)
	first := r.instances("s")[0]

	get(r.Studies.UpdateStudy(r.ctx, &pb.UpdateStudyRequest{Study: askedSet("s", 3, 20)}))(t)
	r.solveSet(math.MaxInt)
	if after := r.instances("s"); after[0].GetPulls() != first.GetPulls() || after[2].GetPulls() != 10 {
		t.Fatalf("after adding an instance: %v", after)
	}
	listed := get(r.Studies.ListStudies(r.ctx, &pb.ListStudiesRequest{}))(t).GetStudies()
	if code := codeOf(r.Studies.DeleteStudy(r.ctx, &pb.DeleteStudyRequest{Name: first.GetStudy()})); code != codes.FailedPrecondition || len(listed) != 1 {
		t.Fatalf("deleting an instance gave %v, and %d studies are listed", code, len(listed))
	}
	r = r.restart()
	get(r.Studies.DeleteStudy(r.ctx, &pb.DeleteStudyRequest{Name: "s"}))(t)
	_, err := r.download(first.GetBest().GetSolutionSha256())
	if code := codeOf(r.Studies.GetStudy(r.ctx, &pb.GetStudyRequest{Name: first.GetStudy()})); code != codes.NotFound || err == nil {
		t.Fatalf("after its set was deleted, an instance gives %v and its solution %v", code, err)
	}
}

func TestPullsAreListedUnderTheNamesThatTheirInstancesHaveNow(t *testing.T) {
	r := newRig(t)
	r.create(askedSet("s", 2, 20))
	r.solveSet(math.MaxInt)
	changed := askedSet("s", 2, 20)
	changed.Spec.Instances[0].Name = "folder/first" // As when another folder brings a file of its name.
	changed.Spec.Instances[1].File.Content = []byte("another problem")
	get(r.Studies.UpdateStudy(r.ctx, &pb.UpdateStudyRequest{Study: changed}))(t)
	r.solveSet(math.MaxInt)

	var names []string
	for request := (&pb.ListPullsRequest{Study: "s"}); len(names) == 0 || request.GetPageToken() != ""; r = r.restart() {
		page := get(r.Studies.ListPulls(r.ctx, request))(t)
		names, request.PageToken = append(names, page.GetInstance()), page.GetNextPageToken()
	}
	if !slices.Equal(names, []string{"folder/first", "=é 001 (old 2)", "=é 001"}) {
		t.Fatalf("%q", names)
	}
}

func TestARunningSetIsNotReplacedByOneOfOtherInstances(t *testing.T) {
	r, other := newRig(t), askedSet("s", 2, 100)
	r.create(askedSet("s", 2, 100))
	r.solveSet(4)
	for changed, instance := range other.GetSpec().GetInstances() {
		instance.File.Content = append(instance.File.Content, '!')
		if code := codeOf(r.Studies.UpdateStudy(r.ctx, &pb.UpdateStudyRequest{Study: other})); code != codes.FailedPrecondition {
			t.Fatalf("with %d changed: %v", changed+1, code)
		}
	}
}
