package main

import "testing"

func TestCapturedOutputsAreReadRightly(t *testing.T) {
	if count, err := replayAll(t.Context(), "testdata"); err != nil || count < 10 {
		t.Errorf("of %d captures: %v", count, err)
	}
}
