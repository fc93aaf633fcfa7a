package protocol

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/jackpot-search/jackpot/internal/property"
)

func TestAClippedTextIsShortValidAndKeepsItsEnds(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		middle := strings.Repeat(string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))+"é", rapid.IntRange(0, 1000).Draw(t, "times"))
		got := Clip("<" + middle + ">")
		if len(got) > maxTextBytes || !utf8.ValidString(got) || got[0] != '<' || got[len(got)-1] != '>' || Clip(got) != got {
			t.Fatalf("got %q", got)
		}
	})
}
