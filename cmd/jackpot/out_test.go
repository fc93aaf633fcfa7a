package main

import (
	"os"
	"testing"

	"github.com/jackpot-search/jackpot/internal/harness"
	"github.com/jackpot-search/jackpot/internal/must"
)

func TestNoCommandOverwritesAnInput(t *testing.T) {
	const portfolio = "goal: min\nbudget: {pulls: 1}\nfiles: [in.txt, edited.txt, linked.txt]\narms: [{name: a, command: 'echo {seed}'}]\n"
	box := harness.New(t)
	for name, text := range map[string]string{"sub/p.yaml": portfolio, "sub/in.txt": "precious", "sub/edited.txt": "", "data/far.txt": "far"} {
		box.Write(name, text)
	}
	must.Succeed(t, os.Symlink("../data/far.txt", box.Path("sub/linked.txt")))
	must.Succeed(t, os.Symlink("sub", box.Path("alias")))
	must.Succeed(t, os.Symlink("sub/edited.txt", box.Path("link")))
	box.Expect(2, "run", "sub/p.yaml", "--out", ".jackpot/../.jackpot/jackpot.db").Says("belongs to the coordinator")
	box.Expect(0, "run", "sub/p.yaml", "--out", "best.txt")
	box.Write("sub/edited.txt", "edited since")

	for _, command := range [][]string{{"run", "sub/p.yaml"}, {"best"}, {"watch"}, {"report"}, {"export"}, {"backup"}} {
		for _, path := range []string{box.Path("sub/in.txt"), "alias/edited.txt", "link", "data/far.txt", "alias/p.yaml"} {
			box.Expect(2, append(command, "--out", path)...).Says("name another file")
		}
		if command[0] != "run" { // It refuses the edited input.
			box.Expect(0, append(command, "--out", "best.txt")...)
		}
	}
	if got := box.Read("sub/in.txt") + box.Read("sub/edited.txt") + box.Read("data/far.txt") + box.Read("sub/p.yaml"); got != "preciousedited sincefar"+portfolio {
		t.Errorf("the inputs now hold %q", got)
	}
}

func TestNoCommandOverwritesWhatLiesElsewhere(t *testing.T) {
	box := harness.New(t)
	box.Write("config/p.yaml", "goal: min\neach: {pulls: 1}\ninstances: a.txt\nknown: ../data/best.csv\narms: [{name: a, command: 'cat {instance}'}]\n")
	box.Write("config/a.txt", "7\n")
	box.Write("data/best.csv", "a,5\n")
	box.Write("sat.yaml", "goal: satisfy\narms: [{name: a, command: solve}]\n")
	box.Write("other/coordinator.secrets", "")
	box.Write("other/jackpot.db", "")
	box.Expect(0, "run", "config/p.yaml")
	for path, cause := range map[string]string{"data/best.csv": "an input", "sat.yaml": "is a portfolio", "other/jackpot.db": "belongs to the coordinator"} {
		box.Expect(2, "export", "--out", path).Says(cause)
	}
}
