// Package idle keeps what is costly to make between the pulls that use it: runners, directories with
// their inputs, and residents.
package idle

import (
	"io"
	"slices"
	"sync"
)

// Pool holds idle things, and closes the longest unused where they are too many. A thing that is an
// io.Closer is closed when the pool drops it. It is safe for concurrent use.
type Pool struct {
	// Limit is the most things that it holds.
	Limit int

	mutex   sync.Mutex
	entries []entry // the longest unused first
	closed  bool
	closing sync.WaitGroup
}

type entry struct {
	study uint64
	thing any
}

// Take removes and returns the study's most recently used T that is wanted.
func Take[T any](p *Pool, study uint64, wanted func(T) bool) (none T, found bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for i, e := range slices.Backward(p.entries) {
		if thing, isT := e.thing.(T); isT && e.study == study && wanted(thing) {
			p.entries = slices.Delete(p.entries, i, i+1)
			return thing, true
		}
	}
	return none, false
}

// Put adds a thing of a study.
func (p *Pool) Put(study uint64, thing any) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.closed {
		return // Its processes and its files have ended with the worker's.
	}
	if p.entries = append(p.entries, entry{study, thing}); len(p.entries) > p.Limit {
		p.close(p.entries[0])
		p.entries = slices.Delete(p.entries, 0, 1)
	}
}

// Drop closes, in the background, the things that match.
func (p *Pool) Drop(match func(study uint64, thing any) bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.entries = slices.DeleteFunc(p.entries, func(e entry) bool {
		if !match(e.study, e.thing) {
			return false
		}
		p.close(e)
		return true
	})
}

// Close drops everything, and waits until it is closed.
func (p *Pool) Close() {
	p.mutex.Lock()
	p.closed = true
	p.mutex.Unlock()
	p.Drop(func(uint64, any) bool { return true })
	p.closing.Wait()
}

func (p *Pool) close(e entry) {
	if closer, closes := e.thing.(io.Closer); closes {
		p.closing.Go(func() { _ = closer.Close() }) // A leftover file goes with the scratch directory.
	}
}
