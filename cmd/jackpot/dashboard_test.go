package main

import (
	"net"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/harness"
	"github.com/jackpot-search/jackpot/proto/client"
)

const onePull = "goal: minimize\nbudget: {pulls: 1}\narms: [{name: a, command: 'echo 1655'}]\n"

func TestLogsSayWhereTheDashboardIsButHoldNoToken(t *testing.T) {
	box := harness.New(t)
	box.Write("p.yaml", onePull)
	run := box.Expect(0, "run", "p.yaml").Says("Dashboard: http://127.0.0.1:", ".jackpot/dashboard.html")
	serve := box.Serve()
	viewer, err := client.ReadAccess(box.Path(".jackpot/viewer.access"))
	if err != nil {
		t.Fatal(err)
	}
	if logs := run.Stdout + run.Stderr + serve.Stderr(); strings.Contains(logs, viewer.Token) || !strings.Contains(logs, "url=http://"+viewer.Address) {
		t.Errorf("the logs are\n%s", logs)
	}
}

func TestTheDashboardFlag(t *testing.T) {
	box := harness.New(t)
	box.Write("p.yaml", onePull)
	box.Expect(2, "run", "p.yaml", "--dashboard", "on").Says("HOST:PORT", `"off"`)

	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	box.Expect(1, "run", "p.yaml", "--dashboard", taken.Addr().String()).Says("dashboard", "in use")

	if run := box.Expect(0, "run", "p.yaml", "--dashboard", "off"); strings.Contains(run.Stderr, "Dashboard") || box.Exists(".jackpot/viewer.access") {
		t.Errorf("there is a dashboard: %s", run)
	}
}

func TestReportNeedsNoCoordinator(t *testing.T) {
	box := harness.New(t)
	box.Write("p.yaml", onePull)
	box.Expect(0, "run", "p.yaml")
	box.Expect(2, "report").Says("--out")
	box.Expect(2, "report", "--out", ".jackpot/viewer.access").Says("belongs to the coordinator")
	box.Expect(1, "report", "other", "--out", "other.html").Says("no study")
	box.Expect(0, "report", "--out", "-").Prints("<!doctype html>", "1655", "Is more compute worth it?")
}
