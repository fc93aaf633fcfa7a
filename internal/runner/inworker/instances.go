package inworker

import (
	"fmt"
	"io"
	"maps"
	"os"
	"sync"
	"weak"

	"github.com/jackpot-search/jackpot/internal/runner/pull"
)

// instanceCache shares parsed instances between runners. It keeps none alive that no runner uses.
type instanceCache[T any] struct {
	// mutex is held while parsing, so that slots which start together parse their instance once.
	mutex  sync.Mutex
	parsed map[string]weak.Pointer[T]
}

func (s *instanceCache[T]) get(input pull.Input, read func(io.Reader) (*T, error)) (*T, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if instance := s.parsed[input.Path].Value(); instance != nil {
		return instance, nil
	}
	instance, err := readFile(input.Path, read)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", input.Name, err)
	}
	if s.parsed == nil {
		s.parsed = map[string]weak.Pointer[T]{}
	}
	maps.DeleteFunc(s.parsed, func(_ string, p weak.Pointer[T]) bool { return p.Value() == nil })
	s.parsed[input.Path] = weak.Make(instance)
	return instance, nil
}

func readFile[T any](path string, read func(io.Reader) (T, error)) (result T, err error) {
	file, err := os.Open(path)
	if err != nil {
		return result, err
	}
	defer file.Close()
	return read(file)
}
