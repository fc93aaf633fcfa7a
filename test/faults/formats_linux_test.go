package faults

import (
	"bytes"
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/must"
)

var keepStore = flag.String("keep-store", "", "write a store of today's format into this new `folder` of testdata")

// A kept store lies beside the journal of the solvers that filled it.
const keptStore, keptJournal = "jackpot.db.gz", "answered.txt"

func TestStoresOfEveryFormatAreReadAndResumed(t *testing.T) {
	folders, err := filepath.Glob("testdata/format-*")
	if err != nil || len(folders) == 0 {
		t.Fatalf("there is no kept store: %v", err)
	}
	t.Parallel()
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			s := newScene(t, "pulls: 1", "")
			s.unpack(folder)
			s.expectStudy("finished", "finished", outcomes{"ok": 30})
			s.expectStudy("stopped", "stopped", outcomes{"ok": 10, "interrupted": 1})
			s.expectStudy("leased", "running", outcomes{"ok": 10})
			s.Expect(0, "status", "leased", "--json").Prints(`"pending_pulls":1,`, `"confirmed":true`)
			s.Expect(0, "status", "finished", "--json").Prints(`"confirmed":true`, `"family":"solve"`)

			s.Serve()
			s.worker("new", 1)
			if filepath.Base(folder) != "format-1" {
				s.expectKeptSet()
			}
			s.Expect(0, "resume", "stopped")
			s.Expect(0, "watch", "stopped")
			s.expectStudy("stopped", "finished", outcomes{"ok": 20, "interrupted": 1})
			s.Expect(0, "watch", "leased")
			s.expectStudy("leased", "finished", outcomes{"ok": 20})
			if wrong := s.journal("wrong"); len(wrong) > 0 {
				t.Error(wrong)
			}
		})
	}
}

// runSet gives each of two instances some pulls, whose solutions name the instance.
func (s *scene) runSet(pulls int) {
	s.Write("a.in", "of a ")
	s.Write("b.in", "of b ")
	s.Write("set.yaml", fmt.Sprintf(`{goal: minimize, instances: '*.in', keep: 2, each: {pulls: %d}, objective: 'cost {value}',
  arms: [{name: a, command: "sh -c 'cat {instance}; echo cost {seed}'", grid: {x: [1, 2]}, ranges: {y: {from: 0, to: 1}}}]}`, pulls))
	s.Expect(0, "submit", "set.yaml", "--wait")
}

func (s *scene) expectKeptSet() {
	s.Expect(0, "best", "set", "--instance", "b.in", "--rank", "2", "--out", "-").Prints("of b cost ")
	before := s.Expect(0, "export", "set").Stdout
	s.runSet(15)
	after := s.Expect(0, "export", "set").Stdout
	if rows := strings.Count(before, "\n"); rows != 1+20 || strings.Count(after, "\n") != 1+30 {
		s.t.Errorf("the set had\n%s\nand has\n%s", before, after)
	}
	for row := range strings.Lines(before) {
		if !strings.Contains(after, row) {
			s.t.Errorf("the set has lost %s", row)
		}
	}
}

func (s *scene) unpack(folder string) {
	packed, err := os.ReadFile(filepath.Join(folder, keptStore))
	must.Succeed(s.t, err)
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	must.Succeed(s.t, err)
	store, err := io.ReadAll(reader)
	must.Succeed(s.t, err)
	s.Write(".jackpot/jackpot.db", string(store))
	journal, err := os.ReadFile(filepath.Join(folder, keptJournal))
	must.Succeed(s.t, err)
	s.Write("answered.log", string(journal))
}

func (s *scene) expectStudy(name, state string, want outcomes) {
	s.t.Helper()
	study := s.Expect(0, "status", name, "--json").Study()
	if got := s.audit(name); study.State != state || study.Pulls != int64(want.pulls()) || !maps.Equal(got, want) {
		s.t.Fatalf("study %s is %s with %d pulls and %v; want %s with %v", name, study.State, study.Pulls, got, state, want)
	}
}

func TestKeepAStore(t *testing.T) {
	if *keepStore == "" {
		t.Skip("it runs with -keep-store")
	}
	s := newScene(t, "pulls: 1", `[ -n "$HANG" ] && [ "$(wc -l < "$SCENE/started.log")" = "$HANG" ] && sleep 600`+improvingSolver)
	submit := func(name string, pulls int) {
		s.portfolio(fmt.Sprint("pulls: ", pulls), oneArm+improvingArm)
		s.Write(name+".yaml", s.Read("p.yaml"))
		s.Expect(0, "submit", name+".yaml")
	}
	coordinator := s.Serve()
	first := s.worker("first", 1, "HANG=41")
	s.runSet(10)
	submit("finished", 30)
	s.Expect(0, "watch", "finished")
	submit("stopped", 20)
	s.awaitNotes("started", 41)
	s.Expect(0, "stop", "stopped")
	first.Kill()
	second := s.worker("second", 1, "HANG=52")
	submit("leased", 20)
	s.awaitNotes("started", 52)
	store := s.Expect(0, "backup", "--out", "-").Stdout
	second.Kill()
	coordinator.Kill()

	if strings.Contains(store, filepath.Dir(s.Dir)) {
		t.Fatal("the store holds a path of this machine")
	}
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := io.WriteString(writer, store)
	must.Succeed(t, err)
	must.Succeed(t, writer.Close())
	folder := filepath.Join("testdata", *keepStore)
	must.Succeed(t, os.Mkdir(folder, 0o755)) // A released format's store is never replaced.
	must.Succeed(t, os.WriteFile(filepath.Join(folder, keptStore), packed.Bytes(), 0o644))
	must.Succeed(t, os.WriteFile(filepath.Join(folder, keptJournal), []byte(s.Read("answered.log")), 0o644))
}
