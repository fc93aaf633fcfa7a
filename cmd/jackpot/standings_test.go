package main

import "testing"

func TestAnUnconfirmedValueWinsNothingInASet(t *testing.T) {
	box := newBox(t, `
goal: minimize
instances: one.txt
each: {pulls: 2}
policy: round-robin
solution: x.sol
arms:
  - {name: cut, command: "sh -c 'echo half > x.sol; echo 50; exit 124' {seed} {instance}"}
  - {name: sound, command: "sh -c 'echo whole > x.sol; echo 100' {seed} {instance}"}
`)
	box.Write("one.txt", "1")
	box.Expect(0, "run", "p.yaml").Prints("100 (50 unconfirmed)")
	box.Expect(0, "status", "--json").Prints(`"wins":0`, `"wins":1`)
	box.Expect(0, "report", "--out", "-").Prints("100 (50 unconfirmed)")
	box.Expect(0, "status", "--instance", "one.txt").Prints("none (50 unconfirmed)")
	box.Expect(0, "report", "--instance", "one.txt", "--out", "-").Prints("none (50 unconfirmed)")
}
