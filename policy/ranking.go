package policy

const noArm = -1

// standing is what an arm is ranked by.
type standing struct {
	score  float64
	issued int64
}

// ranking is a tournament tree over arms: the highest score wins, then the fewest pulls, then the lowest
// number. Node 1 is the root, and the second half of winners holds the arms themselves.
type ranking struct {
	standings []standing
	winners   []int
}

func newRanking(arms int) ranking {
	return ranking{standings: make([]standing, arms), winners: make([]int, 2*arms)}
}

// enter places an arm, or withdraws it. The nodes above it are stale until they are updated.
func (r *ranking) enter(arm int, s standing, withdrawn bool) {
	r.standings[arm] = s
	r.winners[len(r.standings)+arm] = arm
	if withdrawn {
		r.winners[len(r.standings)+arm] = noArm
	}
}

func (r *ranking) updateAbove(arm int) {
	for node := (len(r.standings) + arm) / 2; node > 0; node /= 2 {
		r.winners[node] = r.better(r.winners[2*node], r.winners[2*node+1])
	}
}

func (r *ranking) updateAll() {
	for node := len(r.standings) - 1; node > 0; node-- {
		r.winners[node] = r.better(r.winners[2*node], r.winners[2*node+1])
	}
}

func (r *ranking) better(a, b int) int {
	if a == noArm || b == noArm {
		return max(a, b)
	}
	switch x, y := r.standings[a], r.standings[b]; {
	case x.score > y.score, x.score == y.score && x.issued < y.issued:
		return a
	case x == y:
		return min(a, b)
	}
	return b
}

// search returns the best of found and the ready arms below a node.
func (r *ranking) search(node, found int, ready func(arm int) bool) int {
	if node >= len(r.winners) {
		return found
	}
	winner := r.winners[node]
	if r.better(winner, found) == found {
		return found
	}
	if ready(winner) {
		return winner
	}
	return r.search(2*node+1, r.search(2*node, found, ready), ready)
}
