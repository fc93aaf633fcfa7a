package output

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/spec"
)

// MaxCaptureBytes is the most of a stream that is kept as a solution.
const MaxCaptureBytes = 128 << 20

// Capture is a writer that keeps a stream which may turn out to be a solution: in memory at first,
// then in a file, and past the limit only its end. It must be closed.
type Capture struct {
	scratch string
	tail    Tail
	file    *os.File
	// err waits until the solution is asked for, since most never are.
	err error
	// size is where the solution ends, and lineEnd where its last whole line does.
	size, lineEnd int64
}

// NewCapture starts a capture whose file, if it needs one, goes into scratch.
func NewCapture(scratch string) *Capture {
	return &Capture{scratch: scratch, tail: Tail{Keep: spec.MaxInlineBytes}}
}

func (c *Capture) Write(chunk []byte) (int, error) {
	if end := endOfLines(chunk); end > 0 {
		c.lineEnd = c.size + int64(end)
	}
	c.size += int64(len(chunk))
	switch {
	case c.Overflowed():
		c.Close()
	case c.size > spec.MaxInlineBytes && c.err == nil:
		c.err = c.spill(chunk)
	}
	return c.tail.Write(chunk)
}

func (c *Capture) spill(chunk []byte) (err error) {
	if c.file == nil {
		if c.file, err = os.CreateTemp(c.scratch, "stdout-"); err != nil {
			return err
		}
		// Without a name, the file goes when the worker does, however that ends.
		_ = os.Remove(c.file.Name())
		if _, err = c.file.Write(c.tail.Bytes()); err != nil {
			return err
		}
	}
	_, err = c.file.Write(chunk)
	return err
}

// Overflowed reports whether the stream passed MaxCaptureBytes.
func (c *Capture) Overflowed() bool { return c.size > MaxCaptureBytes }

// DropUnendedLine leaves out what a stopped solver was in the middle of writing. No write may follow.
func (c *Capture) DropUnendedLine() {
	if !c.Overflowed() {
		c.size = c.lineEnd
	}
}

// Content reads what was kept. After an overflow that is the stream's end, under a line that says so.
func (c *Capture) Content() (content io.Reader, size int64, err error) {
	switch {
	case c.Overflowed():
		text := fmt.Appendf(nil, "jackpot: INCOMPLETE. Stdout had %d bytes, over the limit of %d MiB. Only its end follows.\n%s",
			c.size, MaxCaptureBytes>>20, c.tail.Bytes())
		return bytes.NewReader(text), int64(len(text)), nil
	case c.err != nil:
		return nil, 0, fmt.Errorf("keep the solver's stdout: %w", c.err)
	case c.file != nil:
		return io.NewSectionReader(c.file, 0, c.size), c.size, nil
	default:
		return bytes.NewReader(c.tail.Bytes()[:c.size]), c.size, nil
	}
}

// Close frees the capture's file.
func (c *Capture) Close() {
	if c.file != nil {
		_ = c.file.Close() // Nothing more is read from it.
		c.file = nil
	}
}

// Keep copies a solution to where it outlasts the pull: a small one to memory, others to scratch.
func Keep(content io.Reader, size int64, scratch string) (*pull.Solution, error) {
	if size <= spec.MaxInlineBytes {
		solution := &pull.Solution{Content: make([]byte, size)}
		_, err := io.ReadFull(content, solution.Content)
		return solution, err
	}
	file, err := os.CreateTemp(scratch, "solution-")
	if err != nil {
		return nil, err
	}
	_, err = io.CopyN(file, content, size)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(file.Name()) // The scratch directory goes as a whole in the end.
		return nil, err
	}
	return &pull.Solution{Path: file.Name()}, nil
}
