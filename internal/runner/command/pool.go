package command

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/runner/workdir"
)

type poolKey [sha256.Size]byte

// pool holds the idle directories and residents of a study's runners, so that there are as many
// as run at once, and not as many as there are arms.
type pool struct {
	key       poolKey
	scratch   string
	inputs    []pull.Input
	inherited []string
	// runners is guarded by the Guard's mutex.
	runners int

	mutex     sync.Mutex
	dirs      []*workdir.Dir
	residents []*resident
}

func (g *Guard) join(task pull.Task) *pool {
	key := sha256.Sum256(fmt.Appendf(nil, "%d %q %#v", task.Study, task.Scratch, task.Inputs))
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.pools[key] == nil {
		g.pools[key] = &pool{key: key, scratch: task.Scratch, inputs: task.Inputs, inherited: inheritedEnvironment()}
	}
	g.pools[key].runners++
	return g.pools[key]
}

// leave clears a pool away once its last runner has left.
func (g *Guard) leave(p *pool) (err error) {
	g.mutex.Lock()
	p.runners--
	isLast := p.runners == 0
	if isLast {
		delete(g.pools, p.key)
	}
	g.mutex.Unlock()
	if !isLast {
		return nil
	}
	p.dismiss(func(*resident) bool { return true })
	for _, dir := range p.dirs {
		err = errors.Join(err, dir.Remove())
	}
	return err
}

func (p *pool) takeDir() (*workdir.Dir, error) {
	if dir, found := take(&p.mutex, &p.dirs, func(*workdir.Dir) bool { return true }); found {
		return dir, nil
	}
	return workdir.New(p.scratch, p.inputs)
}

// returnDir takes a directory back, unless a process that escaped its group may still write there.
func (p *pool) returnDir(dir *workdir.Dir, escaped bool) {
	if escaped || dir.Sweep() != nil {
		_ = dir.Remove() // The scratch directory goes as a whole in the end.
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.dirs = append(p.dirs, dir)
}

func (p *pool) takeResident(wanted func(*resident) bool) (*resident, bool) {
	return take(&p.mutex, &p.residents, wanted)
}

func (p *pool) returnResident(idle *resident) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.residents = append(p.residents, idle)
}

// dismiss ends idle residents, all at once, since each may take a moment.
func (p *pool) dismiss(unwanted func(*resident) bool) {
	var ending sync.WaitGroup
	defer ending.Wait()
	for {
		idle, found := p.takeResident(unwanted)
		if !found {
			return
		}
		ending.Go(func() { p.returnDir(idle.dir, idle.retire().Escaped) })
	}
}

// take removes the wanted item that was used last.
func take[T any](mutex *sync.Mutex, items *[]T, wanted func(T) bool) (none T, found bool) {
	mutex.Lock()
	defer mutex.Unlock()
	for i, item := range slices.Backward(*items) {
		if wanted(item) {
			*items = slices.Delete(*items, i, i+1)
			return item, true
		}
	}
	return none, false
}
