package verify

import (
	"compress/bzip2"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"

	"github.com/mikelolasagasti/xz"
)

// ReadFile gives an instance's text, unpacked where its name ends in .gz, .xz or .bz2.
func ReadFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var content io.Reader = file
	switch filepath.Ext(path) {
	case ".gz":
		content, err = gzip.NewReader(file)
	case ".xz":
		content, err = xz.NewReader(file, xz.DefaultDictMax)
	case ".bz2":
		content = bzip2.NewReader(file)
	}
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(content)
	return string(text), err
}
