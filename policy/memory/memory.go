package memory

import (
	"math"
	"slices"
)

const (
	// A memory keeps the profiles of the latest instances: as many as fit in roomForRates numbers,
	// within these limits. Older ones live on in them, since each profile starts from those before.
	roomForRates, fewestProfiles, mostProfiles = 1000, 3, 24

	// The profiles of another set start with this weight in all, where any other has 1. After each
	// instance, the logarithm of a weight keeps this share.
	foreignWeight, doubtKept = 1.5, 0.75

	// An arm's mean cost follows about this many of the latest instances that pulled it.
	costMemory = 24
)

// Memory is what earlier instances have shown. Its size and the time of each call do not grow with
// their number, and the same calls always give the same priors. The zero value knows nothing.
type Memory struct {
	keys []string
	prior
}

// Add learns from an instance that has ended. Keys are those of the set's arms now: the memory
// forgets all others. It ignores evidence that cannot compare two of them.
func (m *Memory) Add(keys []string, evidence Evidence) {
	m.keys, m.prior = slices.Clone(keys), m.about(keys)
	results, pulled := make([]Result, len(m.keys)), 0
	for arm, key := range m.keys {
		if result := evidence[key]; result.Pulls > 0 && result.Cost > 0 {
			results[arm] = result
			pulled++
		}
	}
	if pulled < 2 {
		return
	}
	belief := newBelief(m.prior, len(m.keys))
	belief.weigh(results)
	for i := range m.profiles {
		m.profiles[i].logWeight *= doubtKept
	}
	m.profiles = append(m.profiles, newProfile(0, belief.revised(results)))
	if len(m.profiles) > min(max(roomForRates/len(m.keys), fewestProfiles), mostProfiles) {
		m.profiles = slices.Delete(m.profiles, 0, 1)
	}
	m.learnCosts(results, float64(pulled))
}

// Doubt says that the instances so far were of another set, so that they have little weight
// unless they explain the results of this one.
func (m *Memory) Doubt() {
	for i := range m.profiles {
		m.profiles[i].logWeight = math.Log(foreignWeight / float64(len(m.profiles)))
	}
}

// learnCosts takes out the instance's own scale, so that only the ratios of the arms' costs count.
func (m *Memory) learnCosts(results []Result, pulled float64) {
	surplus := func(arm int) float64 { return math.Log(results[arm].Cost/results[arm].Pulls) - m.logCosts[arm] }
	scale := 0.0
	for arm, result := range results {
		if result.Pulls > 0 {
			scale += surplus(arm) / pulled
		}
	}
	for arm, result := range results {
		if result.Pulls > 0 {
			m.instances[arm] = min(m.instances[arm]+1, costMemory)
			m.logCosts[arm] += (surplus(arm) - scale) / m.instances[arm]
		}
	}
}

// Prior is the policy.Setup.Prior of an instance whose arms have these keys, or nil while nothing is known.
func (m *Memory) Prior(keys []string) []float32 {
	if len(m.profiles) == 0 || len(keys) == 0 {
		return nil
	}
	return m.about(keys).encode()
}

// about lists what is known in the order of other keys.
func (m *Memory) about(keys []string) prior {
	if slices.Equal(keys, m.keys) {
		return m.prior
	}
	places := make(map[string]int, len(m.keys))
	for place, key := range m.keys {
		places[key] = place
	}
	reorder := func(numbers []float64) []float64 {
		reordered := make([]float64, len(keys))
		for arm, key := range keys {
			if place, known := places[key]; known {
				reordered[arm] = numbers[place]
			}
		}
		return reordered
	}
	p := prior{logCosts: reorder(m.logCosts), instances: reorder(m.instances)}
	for _, old := range m.profiles {
		p.profiles = append(p.profiles, newProfile(old.logWeight, reorder(old.logRates)))
	}
	return p
}
