package rcpspmax

import "bytes"

// This file reads the formats of plain RCPSP, in which a successor starts after its predecessor's
// end, and activities are numbered from 1.

func (p *parser) patterson(activities, resources int) *project {
	p.wraps = true
	if activities < 2 {
		p.err = p.words.Errorf("there are %d activities, but the first and the last must be dummies", activities)
	}
	result := &project{firstNumber: 1, capacity: p.capacities(resources)}
	for i := 0; i < activities && p.err == nil; i++ {
		p.needs(result, activities, resources)
		result.lags = append(result.lags, p.followers(i, activities)...)
	}
	return p.withDurationsAsLags(result)
}

func (p *parser) psplib() *project {
	activities := int(p.labelled("jobs", "the number of jobs", 2, MaxActivities+2))
	resources := int(p.labelled("renewable", "the number of resources", 0, MaxResources))
	p.labelled("nonrenewable", "the number of non-renewable resources", 0, 0)
	p.labelled("doubly", "the number of doubly constrained resources", 0, 0)
	p.table("PROJECT")
	p.first("the project's number", 0, MaxAmount)
	p.next("the project's number of jobs", 0, MaxAmount)
	p.next("the release date", 0, 0)

	result := &project{firstNumber: 1}
	p.table("PRECEDENCE")
	for i := 0; i < activities && p.err == nil; i++ {
		p.activity(i + 1)
		result.lags = append(result.lags, p.followers(i, activities)...)
	}
	p.table("REQUESTS/DURATIONS")
	for i := 0; i < activities && p.err == nil; i++ {
		p.activity(i + 1)
		p.needs(result, activities, resources)
	}
	p.table("RESOURCEAVAILABILIT")
	result.capacity = p.capacities(resources)
	for p.err == nil && bytes.HasPrefix(p.words.Word(), []byte("*")) {
		p.words.NextLine()
	}
	return p.withDurationsAsLags(result)
}

// followers reads a count and that many successors.
func (p *parser) followers(from, activities int) (lags []lag) {
	for range p.next("the number of successors", 0, int64(activities)) {
		lags = append(lags, lag{from: from, to: int(p.next("a successor", 1, int64(activities))) - 1})
	}
	return lags
}

func (p *parser) withDurationsAsLags(result *project) *project {
	for i := 0; i < len(result.lags) && p.err == nil; i++ {
		result.lags[i].length = result.duration[result.lags[i].from]
	}
	return result
}

// skipTo moves to the next word that starts with a text.
func (p *parser) skipTo(start string) {
	for p.err == nil && !bytes.HasPrefix(p.words.Word(), []byte(start)) {
		if p.words.Next(); p.words.Done() {
			p.err = p.words.Errorf("the file ends where %q should follow: is it cut short?", start)
		}
	}
}

// labelled reads the number of a line such as "horizon : 158".
func (p *parser) labelled(label, what string, least, most int64) int64 {
	p.skipTo(label)
	for p.err == nil && !p.words.Done() && !bytes.HasSuffix(p.words.Word(), []byte(":")) {
		p.words.Next()
	}
	p.words.Next()
	return p.next(what, least, most)
}

// table moves past a title and the heads of its columns.
func (p *parser) table(title string) {
	p.skipTo(title)
	for p.err == nil && !p.words.Done() && (p.words.Word()[0] < '0' || p.words.Word()[0] > '9') {
		p.words.NextLine()
	}
}
