package words

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"github.com/mikelolasagasti/xz"
)

// packings are known by their first bytes, since a worker's copy of a file is named by its hash.
var packings = []struct {
	name, magic string
	open        func(io.Reader) (io.Reader, error)
}{
	{"gzip", "\x1f\x8b", func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }},
	{"xz", "\xfd7zXZ\x00", func(r io.Reader) (io.Reader, error) { return xz.NewReader(r, xz.DefaultDictMax) }},
	{"bzip2", "BZh", func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil }},
	{"zip", "PK\x03\x04", nil},
	{"zstd", "\x28\xb5\x2f\xfd", nil},
	{"lzma", "\x5d\x00\x00", nil},
}

// unpack gives the content of a compressed file, and any other file as it is.
func unpack(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	head, _ := buffered.Peek(8) // A read that failed fails again when the scanner gets there.
	for _, packing := range packings {
		if !bytes.HasPrefix(head, []byte(packing.magic)) {
			continue
		}
		if packing.open == nil {
			return nil, fmt.Errorf("the file is compressed with %s: unpack it, or use gzip, xz or bzip2", packing.name)
		}
		content, err := packing.open(buffered)
		return unpacked{content}, damaged(err)
	}
	return buffered, nil
}

// unpacked words the errors of a decompressor.
type unpacked struct{ io.Reader }

func (u unpacked) Read(p []byte) (int, error) {
	n, err := u.Reader.Read(p)
	if errors.Is(err, io.EOF) {
		return n, io.EOF
	}
	return n, damaged(err)
}

func damaged(err error) error {
	if err == nil {
		return nil
	}
	// Not wrapped, or an early io.EOF would pass for the file's end.
	return errors.New("the compressed file is damaged or cut short: " + err.Error())
}
