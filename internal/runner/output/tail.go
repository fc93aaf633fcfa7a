package output

import (
	"bytes"
	"strings"
)

// ExcerptBytes is how much of a stream's end the user is shown.
const ExcerptBytes = 1500

// Tail is a writer that keeps the end of a stream.
type Tail struct {
	// Keep is the most bytes that Bytes returns.
	Keep int

	held  []byte
	total int64
}

func (t *Tail) Write(chunk []byte) (int, error) {
	t.total += int64(len(chunk))
	if len(t.held) > 2*t.Keep {
		t.held = append(t.held[:0], t.Bytes()...)
	}
	t.held = append(t.held, lastBytes(chunk, t.Keep)...)
	return len(chunk), nil
}

// Bytes is the end of the stream, until the next write.
func (t *Tail) Bytes() []byte { return lastBytes(t.held, t.Keep) }

// Excerpt is the last lines of the stream, as valid UTF-8 without colour codes.
func (t *Tail) Excerpt() string {
	const mostLines = 12
	lines := strings.Split(Printable(plain(bytes.Clone(lastBytes(t.held, ExcerptBytes)))), "\n")
	if t.total > ExcerptBytes || len(lines) > mostLines {
		return cutMark + "\n" + strings.Join(lines[max(0, len(lines)-mostLines):], "\n")
	}
	return strings.Join(lines, "\n")
}

// Printable makes a solver's bytes fit for a message: valid UTF-8, and no longer than an excerpt.
func Printable(text []byte) string {
	return strings.TrimRight(strings.ToValidUTF8(string(lastBytes(text, ExcerptBytes)), "\uFFFD"), " \t\r\n")
}

func lastBytes(text []byte, count int) []byte { return text[max(0, len(text)-count):] }
