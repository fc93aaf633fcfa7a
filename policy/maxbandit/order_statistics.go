package maxbandit

// orderStatistics finds the k-th largest of a growing sample, quickly while k moves in small steps.
type orderStatistics struct {
	// Nothing in upper is below anything in lower, which holds its values negated.
	upper, lower minHeap
}

func (o *orderStatistics) add(value float64) {
	if len(o.upper) > 0 && value > o.upper[0] {
		o.upper.push(value)
	} else {
		o.lower.push(-value)
	}
}

// largest takes k from 1 to the size of the sample.
func (o *orderStatistics) largest(k int) float64 {
	for len(o.upper) > k {
		o.lower.push(-o.upper.pop())
	}
	for len(o.upper) < k {
		o.upper.push(-o.lower.pop())
	}
	return o.upper[0]
}

// minHeap avoids container/heap, which would allocate for every payoff.
type minHeap []float64

func (h *minHeap) push(value float64) {
	values := *h
	values = append(values, value)
	at := len(values) - 1
	for ; at > 0 && values[(at-1)/2] > value; at = (at - 1) / 2 {
		values[at] = values[(at-1)/2]
	}
	values[at] = value
	*h = values
}

func (h *minHeap) pop() float64 {
	values, size := *h, len(*h)-1
	least, last, at := values[0], values[size], 0
	for child := 1; child < size; child = 2*at + 1 {
		if child+1 < size && values[child+1] < values[child] {
			child++
		}
		if values[child] >= last {
			break
		}
		values[at], at = values[child], child
	}
	values[at] = last
	*h = values[:size]
	return least
}
