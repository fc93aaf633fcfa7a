package output

import (
	"bytes"
	"slices"
	"strings"
)

// ExcerptBytes is how much of a stream's end the user is shown.
const ExcerptBytes = 1000

const headBytes = 450

// Tail is a writer that keeps the end of a stream, and a little of its start.
type Tail struct {
	// Keep is the most bytes that Bytes returns.
	Keep int

	head, held []byte
	total      int64
}

func (t *Tail) Write(chunk []byte) (int, error) {
	if t.total+int64(len(chunk)) > int64(t.Keep) && t.head == nil {
		t.head = bytes.Clone(t.held[:min(len(t.held), headBytes)])
		t.head = append(t.head, chunk[:min(len(chunk), headBytes-len(t.head))]...)
	}
	t.total += int64(len(chunk))
	if len(t.held) > 2*t.Keep {
		t.held = append(t.held[:0], t.Bytes()...)
	}
	t.held = append(t.held, lastBytes(chunk, t.Keep)...)
	return len(chunk), nil
}

// Bytes is the end of the stream, until the next write.
func (t *Tail) Bytes() []byte { return lastBytes(t.held, t.Keep) }

// Excerpt is the first and the last lines of the stream, as valid UTF-8 without colour codes. A
// solver's error may come before a long usage text.
func (t *Tail) Excerpt() string {
	const firstLines, lastLines = 5, 12
	split := func(text []byte) []string { return strings.Split(Printable(plain(bytes.Clone(text))), "\n") }
	end := split(t.Bytes())
	start := end
	if t.head != nil {
		start = split(t.head)
	} else if len(end) <= firstLines+lastLines {
		return strings.Join(end, "\n")
	}
	return strings.Join(slices.Concat(start[:min(len(start), firstLines)], []string{cutMark}, end[max(0, len(end)-lastLines):]), "\n")
}

// Printable makes a solver's bytes fit for a message: valid UTF-8, and no longer than an excerpt.
func Printable(text []byte) string {
	return strings.TrimRight(strings.ToValidUTF8(string(lastBytes(text, ExcerptBytes)), "\uFFFD"), " \t\r\n")
}

func lastBytes(text []byte, count int) []byte { return text[max(0, len(text)-count):] }
