package rcpspmax

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// neighbourhood chooses what a step of a walk may change.
type neighbourhood struct {
	*Instance
	random *rand.Rand

	activities []int
	remoteness []int64
	kept       []lag
}

// draw frees some activities of a schedule, and returns lags that keep the order among the others.
func (n *neighbourhood) draw(schedule Schedule, freed int) []lag {
	n.activities, n.kept = n.activities[:0], n.kept[:0]
	for i := range schedule {
		if n.occupies(i) {
			n.activities = append(n.activities, i)
		}
	}
	if freed >= len(n.activities) {
		return nil
	}
	if freed > 0 {
		n.measureRemoteness(schedule)
		sortBy(n.activities, n.remoteness)
	}
	n.keepOrder(schedule, n.activities[freed:])
	return n.kept
}

// measureRemoteness ranks the activities around a random one, in one of four ways.
func (n *neighbourhood) measureRemoteness(schedule Schedule) {
	centre, way := n.activities[n.random.IntN(len(n.activities))], n.random.IntN(8)
	for _, i := range n.activities {
		gap := max(schedule[i]-schedule[centre], schedule[centre]-schedule[i])
		switch {
		case way < 3:
			// Activities that lags tie to each other in both directions can only move together.
			const untied = 1 << 55
			n.remoteness[i] = min(-n.distance[centre][i]-n.inbound[centre][i], untied+gap)
		case way < 5:
			n.remoteness[i] = gap
		case way < 7:
			n.remoteness[i] = n.random.Int64N(1 + gap)
		default:
			n.remoteness[i] = n.random.Int64()
		}
	}
}

// keepOrder keeps each activity before those that start after its end. It leaves out the lags that
// follow from others.
func (n *neighbourhood) keepOrder(schedule Schedule, activities []int) {
	sortBy(activities, schedule)
	for position, i := range activities {
		end, implied := schedule[i]+n.duration[i], int64(forever)
		for _, j := range activities[position+1:] {
			if schedule[j] >= implied {
				break
			}
			if schedule[j] < end {
				continue
			}
			implied = min(implied, schedule[j]+n.duration[j])
			if n.distance[i][j] < n.duration[i] {
				n.kept = append(n.kept, lag{i, j, n.duration[i]})
			}
		}
	}
}

// sortBy breaks ties by number, so that a pull does not depend on the sorting algorithm.
func sortBy(activities []int, keys []int64) {
	slices.SortFunc(activities, func(i, j int) int { return cmp.Or(cmp.Compare(keys[i], keys[j]), i-j) })
}
