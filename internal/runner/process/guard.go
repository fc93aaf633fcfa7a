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
		runGuard(os.Stdin)
		syscall.Exit(0)
	}
}

// Guard starts processes, and keeps one more that kills them and their descendants if this program
// ends first, even by SIGKILL. It is safe for concurrent use.
type Guard struct {
	*clock
	empty        *os.File
	stopReaping  func()
	stopWatching func()
	// evicted has the directories of the pulls that were killed to save the pod, until they finish.
	evicted sync.Map

	mutex  sync.Mutex
	child  *exec.Cmd
	orders *os.File
	groups map[string]int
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
	if err := g.startProcess(); err != nil {
		_ = empty.Close()
		return nil, err
	}
	g.clock, g.stopReaping = startClock(), startReaping()
	g.stopWatching = g.watchPod(os.DirFS("/sys/fs/cgroup"))
	return g, nil
}

// Close kills any pull that still runs, and ends the guard.
func (g *Guard) Close() error {
	g.stopWatching() // It takes the mutex.
	g.mutex.Lock()
	defer g.mutex.Unlock()
	killPulls(g.groups)
	clear(g.groups)
	g.stopProcess()
	g.stop()
	g.stopReaping()
	return g.empty.Close()
}

func (g *Guard) startProcess() error {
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
	child := &exec.Cmd{Path: program, Args: []string{guardName}, Dir: "/", Stdin: input, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	if err := child.Start(); err != nil {
		_ = orders.Close()
		return fmt.Errorf("start the guard process: %w", err)
	}
	g.child, g.orders = child, orders
	return nil
}

func (g *Guard) stopProcess() {
	// Errors here only say that it has ended already.
	_ = g.child.Process.Kill()
	_ = g.child.Wait()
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
	g.stopProcess()
	if err := g.startProcess(); err != nil {
		return err
	}
	for dir, state := range g.groups {
		if err := g.write(dir, state); err != nil {
			return fmt.Errorf("reach the guard process: %w", err)
		}
	}
	return nil
}

func (g *Guard) isStarting(dir string) bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	state, known := g.groups[dir]
	return known && state == starting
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

// runGuard follows the worker's orders until their pipe closes, as it does however the worker ends.
func runGuard(orders io.Reader) {
	signal.Ignore(syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	adopters() // They can be listed only while the worker lives.
	groups := map[string]int{}
	reader := bufio.NewReaderSize(orders, chunkBytes)
	for {
		order, err := reader.ReadString(0)
		if err != nil {
			killPulls(groups)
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

// killPulls kills all that runs in the directories. A leader that is still starting is found by its
// mark: a fork holds the pipe of the orders until its exec.
func killPulls(groups map[string]int) {
	var doomed tree
	for dir, group := range groups {
		doomed.dirs = append(doomed.dirs, dir)
		if group != starting {
			doomed.groups = append(doomed.groups, group)
		}
	}
	if len(groups) > 0 {
		doomed.kill()
	}
}
