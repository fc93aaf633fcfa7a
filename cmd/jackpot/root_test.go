package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/policy/catalog"
)

func TestBadUsageExitsWith2(t *testing.T) {
	box := newBox(t, echoSeeds("pulls: 1"))
	for line, cause := range map[string]string{
		"rnu":                       "Did you mean",
		"run":                       "one portfolio file",
		"run missing.yaml":          "missing.yaml",
		"run p.yaml --slot 2":       "unknown flag",
		"run p.yaml --slots -1":     "--slots",
		"run p.yaml --slots 0":      "--listen",
		"serve --listen 7600":       "HOST:PORT",
		"serve --log-format xml":    "text or json",
		"submit p.yaml --out x":     "--wait",
		"status a b":                "at most 1",
		"status --dir a --access b": "access",
		"status --forecast soon":    "number of pulls",
		"status --dir p.yaml":       "expected a directory",
		"serve --dir=":              "expected a directory",
		"backup":                    "--out",
		"policies lader":            "ladder",
		"init nonsense":             "schedule",
	} {
		if result := box.Expect(2, strings.Fields(line)...).Says(cause); result.Stdout != "" {
			t.Errorf("stdout is for results, but %s", result)
		}
	}
}

func TestPoliciesTakeOneLineEach(t *testing.T) {
	box := newBox(t, "")
	lines := strings.Split(strings.TrimSpace(box.Expect(0, "policies").Stdout), "\n")
	if len(lines) != len(catalog.All()) {
		t.Fatalf("got %q", lines)
	}
	for i, entry := range catalog.All() {
		if strings.Fields(lines[i])[0] != entry.Name {
			t.Errorf("the line of %s is %q", entry.Name, lines[i])
		}
	}
	box.Expect(0, "policies", "naive-pac").Prints("epsilon", "delta")
}

func TestVersionAndCompletion(t *testing.T) {
	box := newBox(t, "")
	box.Expect(0, "--version").Prints(box.Expect(0, "version").Prints("jackpot ").Stdout)
	box.Expect(0, "completion", "bash").Prints("__start_jackpot")
	box.Expect(0, "__complete", "init", "").Prints("schedule")
}

func TestInitPrintsACommandThatWorks(t *testing.T) {
	box := newBox(t, "")
	box.Expect(0, "init", "--list").Prints("schedule  ")
	next := box.Expect(0, "init").Stdout
	box.Expect(1, "init").Says("already exists")

	budget := regexp.MustCompile(`(?m)^budget:.*$`)
	box.Write("portfolio.yaml", budget.ReplaceAllString(box.Read("portfolio.yaml"), "seed: 1\npolicy: round-robin\nbudget: {pulls: 7}"))
	study := box.StartProgram("sh", "-c", strings.TrimSpace(next)+" --json").Wait().Expect(0).Study()

	value, command, _ := strings.Cut(box.Expect(0, "best", "--incumbent").Stdout, "\n")
	again := box.StartProgram("sh", "-c", strings.Replace(command, "PORTFOLIO", "portfolio.yaml", 1)).Wait()
	again.Expect(0).Prints(study.Best.Arm, value)
}
