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

// MaxCaptureBytes is the most of a stream that is kept as a solution, unless the arm has `complete`.
const MaxCaptureBytes = 128 << 20

// Capture is a writer that keeps a stream which may turn out to be a solution: in memory at first,
// then in a file, and past a limit only its end. It must be closed.
type Capture struct {
	// Size is the stream's length, and LineEnd that of its whole lines.
	Size, LineEnd int64

	scratch string
	limit   int64
	tail    Tail
	file    *os.File
	// err waits until the solution is asked for, since most never are.
	err error
}

// NewCapture starts a capture whose file, if it needs one, goes into scratch.
func NewCapture(scratch string, limit int64) *Capture {
	return &Capture{scratch: scratch, limit: limit, tail: Tail{Keep: spec.MaxInlineBytes}}
}

func (c *Capture) Write(chunk []byte) (int, error) {
	if end := endOfLines(chunk); end > 0 {
		c.LineEnd = c.Size + int64(end)
	}
	hasRoom := c.Holds(c.Size)
	if c.Size += int64(len(chunk)); hasRoom && c.Size > spec.MaxInlineBytes && c.err == nil {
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

// Holds reports whether so many bytes from the stream's start are within the limit.
func (c *Capture) Holds(size int64) bool { return size <= c.limit }

// DiskBytes is the space that the capture takes on disk.
func (c *Capture) DiskBytes() int64 {
	if c == nil || c.file == nil {
		return 0
	}
	size, _ := c.file.Seek(0, io.SeekCurrent) // It is zero after an error.
	return size
}

// Content reads the stream up to a length. Past the limit it gives the stream's end, under a line
// that says so.
func (c *Capture) Content(size int64) (*io.SectionReader, error) {
	switch {
	case !c.Holds(size):
		text := fmt.Appendf(nil, "jackpot: INCOMPLETE. Stdout had %d bytes, over the limit of %d MiB. Only its end follows.\n%s",
			c.Size, c.limit>>20, c.tail.Bytes())
		return InMemory(text), nil
	case c.err != nil && size > c.DiskBytes():
		return nil, fmt.Errorf("keep the solver's stdout: %w", c.err)
	case c.file != nil:
		return io.NewSectionReader(c.file, 0, size), nil
	default:
		return InMemory(c.tail.Bytes()[:size]), nil
	}
}

// InMemory reads a text as Keep takes it.
func InMemory(text []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(text), 0, int64(len(text)))
}

// Close frees the capture's file.
func (c *Capture) Close() {
	if c.file != nil {
		_ = c.file.Close() // Nothing more is read from it.
		c.file = nil
	}
}

// Keep copies a solution to where it outlasts the pull: a small one to memory, others to scratch.
func Keep(content *io.SectionReader, scratch string) (*pull.Solution, error) {
	size := content.Size()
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
