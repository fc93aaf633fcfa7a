// Package portfolio reads a portfolio file into a Study message.
//
// It adds what the API lacks: keys at the top that arms inherit, units, and inputs named by folder
// or glob. What makes a study valid is left to package spec; this package adds the file and the line.
package portfolio

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/internal/spec/policyspec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Portfolio is a valid study with what only its file knows.
type Portfolio struct {
	// Path is the file's path as it was given.
	Path string
	// Study has its files hashed, and ordered by path.
	Study *jackpotv1.Study
	// Sources maps the path of each input and instance to the local file.
	Sources map[string]string
	// StartSource and KnownSource are the local files of the start's solution and the known values, or empty.
	StartSource, KnownSource string
	// Hints are likely mistakes that do not make the study invalid, each with its file and line.
	Hints []string

	// local has every file of the study.
	local []localFile
	// origins maps a field, named as in a spec.FieldError, to where it was written.
	origins map[string]origin
}

// origin is a key in the file.
type origin struct {
	key  string
	line int
}

// mistake is an error at a line of the file.
type mistake struct {
	line  int
	cause string
}

func (m *mistake) Error() string { return m.cause }

func (o origin) errorf(format string, args ...any) error {
	cause := fmt.Sprintf(format, args...)
	if o.key != "" {
		cause = fmt.Sprintf("%.80s: %s", o.key, cause)
	}
	return &mistake{line: o.line, cause: cause}
}

// Load reads and validates a portfolio, and hashes its inputs. Its errors read "file:line: cause".
// The path "-" is stdin, whose inputs are relative to the working directory.
// Outputs are local files and folders that the caller writes; no folder or glob includes them.
func Load(path string, outputs ...string) (*Portfolio, error) {
	p := &Portfolio{Path: path, origins: map[string]origin{}}
	if err := p.load(outputs); err != nil {
		return nil, p.place(err)
	}
	return p, nil
}

func (p *Portfolio) load(outputs []string) error {
	text, err := readPortfolio(p.Path)
	if err != nil {
		return err
	}
	root, err := parseYAML(text)
	if err != nil {
		return err
	}
	listed, err := p.readStudy(root)
	if err != nil {
		return err
	}
	dir, err := realPath(filepath.Dir(p.Path))
	if err != nil {
		return err
	}
	if err := p.gatherInputs(dir, listed, outputs); err != nil {
		return err
	}
	if err := policyspec.Validate(p.Study); err != nil {
		return err
	}
	if err := p.addHints(dir); err != nil {
		return err
	}
	return p.hashInputs()
}

// Locate adds the file and the line to a field that was refused. The field is named as in a
// spec.FieldError, such as "arms[1].objective".
func (p *Portfolio) Locate(field, cause string) error {
	return p.place(p.originOf(field).errorf("%s", cause))
}

// place puts the file, and the line where there is one, before an error.
func (p *Portfolio) place(err error) error {
	if refused, ok := errors.AsType[*spec.FieldError](err); ok {
		return p.Locate(refused.Field, refused.Err.Error())
	}
	if located, ok := errors.AsType[*mistake](err); ok {
		return fmt.Errorf("%s:%d: %w", p.Path, located.line, err)
	}
	return fmt.Errorf("%s: %w", p.Path, err)
}

var requestPrefix = regexp.MustCompile(`^(study\.)?(spec\.)?`)

// originOf finds a field or, where it was left out, the nearest one around it.
func (p *Portfolio) originOf(field string) origin {
	field = requestPrefix.ReplaceAllString(field, "")
	for {
		if found, ok := p.origins[field]; ok || field == "" {
			return found
		}
		field = field[:max(0, strings.LastIndexAny(field, ".["))]
	}
}
