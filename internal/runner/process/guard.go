package process

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// guardName, as the only argument, makes any program that links this package act as a guard.
const guardName = "jackpot-guard"

// A directory's state is the number of the group that runs in it, or one of these.
const (
	starting = 0
	gone     = -1
)

func init() {
	if len(os.Args) == 1 && os.Args[0] == guardName {
		standGuard(os.Stdin)
		syscall.Exit(0)
	}
}

// Guard starts processes, and keeps one more that kills their groups if this program ends first,
// even by SIGKILL. It is safe for concurrent use.
type Guard struct {
	*clock
	empty *os.File

	mutex   sync.Mutex
	watcher *exec.Cmd
	orders  *os.File
	groups  map[string]int
}

// StartGuard runs this program again, as the guard.
func StartGuard() (*Guard, error) {
	if signal.Ignored(os.Interrupt) {
		// Children inherit an ignored signal, but not a handler that does nothing.
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	}
	empty, err := os.Open(os.DevNull)
	if err != nil {
		return nil, err
	}
	g := &Guard{empty: empty, groups: map[string]int{}}
	if err := g.startWatcher(); err != nil {
		_ = empty.Close()
		return nil, err
	}
	g.clock = startClock()
	return g, nil
}

// Close kills any group that still runs, and ends the guard.
func (g *Guard) Close() error {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	killGroups(g.groups)
	clear(g.groups)
	g.stopWatcher()
	g.clock.stop()
	return g.empty.Close()
}

func (g *Guard) startWatcher() error {
	program, err := ownProgram()
	if err != nil {
		return fmt.Errorf("start the guard process: %w", err)
	}
	readEnd, writeEnd, err := pipe()
	if err != nil {
		return fmt.Errorf("start the guard process: %w", err)
	}
	input, orders := os.NewFile(uintptr(readEnd), guardName), os.NewFile(uintptr(writeEnd), guardName)
	defer input.Close()
	// In a session of its own, no signal to the worker's group or from its terminal reaches it.
	watcher := &exec.Cmd{Path: program, Args: []string{guardName}, Dir: "/", Stdin: input, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	if err := watcher.Start(); err != nil {
		_ = orders.Close()
		return fmt.Errorf("start the guard process: %w", err)
	}
	g.watcher, g.orders = watcher, orders
	return nil
}

func (g *Guard) stopWatcher() {
	// Errors here only say that it has ended already.
	_ = g.watcher.Process.Kill()
	_ = g.watcher.Wait()
	_ = g.orders.Close()
}

// tell passes on a directory's state, and replaces a guard process that somebody has killed.
func (g *Guard) tell(dir string, state int) error {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	note(g.groups, dir, state)
	if g.write(dir, state) == nil || state == gone {
		return nil
	}
	g.stopWatcher()
	if err := g.startWatcher(); err != nil {
		return err
	}
	for dir, state := range g.groups {
		if err := g.write(dir, state); err != nil {
			return fmt.Errorf("reach the guard process: %w", err)
		}
	}
	return nil
}

func (g *Guard) write(dir string, state int) error {
	_, err := g.orders.WriteString(strconv.Itoa(state) + " " + dir + "\x00")
	return err
}

func note(groups map[string]int, dir string, state int) {
	if state == gone {
		delete(groups, dir)
	} else {
		groups[dir] = state
	}
}

// standGuard follows the worker's orders until their pipe closes, as it does however the worker ends.
func standGuard(orders io.Reader) {
	signal.Ignore(syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	groups := map[string]int{}
	reader := bufio.NewReaderSize(orders, chunkBytes)
	for {
		order, err := reader.ReadString(0)
		if err != nil {
			killGroups(groups)
			return
		}
		number, dir, _ := strings.Cut(strings.TrimSuffix(order, "\x00"), " ")
		if state, err := strconv.Atoi(number); err == nil {
			note(groups, dir, state)
		}
		if reader.Buffered() == 0 {
			time.Sleep(10 * time.Millisecond) // Orders pile up meanwhile, in place of a wake-up for each.
		}
	}
}

func killGroups(groups map[string]int) {
	for dir, group := range groups {
		doomed := []int{group}
		if group == starting {
			// The worker ended before it could name the group. A fork holds the pipe until its
			// exec, so by now it leads a group and works in the directory.
			doomed = groupsIn(dir)
		}
		for _, group := range doomed {
			_ = syscall.Kill(-group, syscall.SIGKILL) // It may be gone.
		}
	}
}
