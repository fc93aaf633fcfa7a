package faults

import "testing"

func TestWaitersStayWithTheirOwnStudy(t *testing.T) {
	s := newScene(t, "pulls: 1", "pass all; answer")
	open := s.gate("all")
	s.Serve()
	s.worker("a", 1)
	first := s.Start("submit", "p.yaml", "--wait", "--out", "first.txt")
	s.awaitNotes("started", 1)

	s.Write("other.txt", "another problem")
	s.portfolio("pulls: 1", oneArm, "other.txt")
	s.Expect(2, "submit", "p.yaml").Says("is running", "--fresh")
	second := s.Start("submit", "p.yaml", "--wait", "--fresh")
	first.Wait().Expect(130).Says("kept as p.1")

	s.awaitNotes("started", 2)
	s.Expect(0, "delete", "p")
	second.Wait().Expect(1).Says("was deleted")
	open()
	if s.Exists("first.txt") {
		t.Error("the first waiter got a solution")
	}
}
