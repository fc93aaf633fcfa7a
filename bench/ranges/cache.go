package main

import (
	"encoding/gob"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// cache is a folder with the values of searches that no change of jackpot affects.
type cache string

// values returns what a search gave earlier under a name, or else runs it.
func (c cache) values(name string, search func() ([]float64, error)) (values []float64, err error) {
	path := filepath.Join(string(c), name+".gob")
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		err = gob.NewDecoder(file).Decode(&values)
		return values, err
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if values, err = search(); err != nil {
		return nil, err
	}
	if file, err = os.Create(path); err != nil {
		return nil, err
	}
	return values, errors.Join(gob.NewEncoder(file).Encode(values), file.Close())
}
