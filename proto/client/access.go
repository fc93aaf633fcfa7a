package client

import (
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxAccessBytes is far above an access file's size, even with a bundle of certificates.
const maxAccessBytes = 1 << 20

// Access is all that it takes to call a coordinator. It is stored as a JSON file.
type Access struct {
	// Address is host:port.
	Address string `json:"address"`
	// CA is the certificate, in PEM, that the coordinator's own is checked against.
	CA string `json:"ca"`
	// Token is a secret that says what the caller may do.
	Token string `json:"token"`
}

// String gives the address alone, so that printing an Access reveals no secret.
func (a Access) String() string { return a.Address }

// ReadAccess reads an access file. The error of a missing one matches fs.ErrNotExist.
func ReadAccess(path string) (Access, error) {
	file, err := os.Open(path)
	if err != nil {
		return Access{}, fmt.Errorf("read the access file: %w", err)
	}
	defer file.Close()

	access, err := parseAccess(file)
	if err != nil {
		return Access{}, fmt.Errorf("%s is not an access file: %w; use one that `jackpot serve` wrote to its --dir", path, err)
	}
	return access, nil
}

func parseAccess(source io.Reader) (Access, error) {
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(source, maxAccessBytes), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return Access{}, err
	}
	var access Access
	if err := json.Unmarshal(text, &access); err != nil {
		return Access{}, err
	}
	return access, access.check()
}

func (a Access) check() error {
	if _, _, err := net.SplitHostPort(a.Address); err != nil {
		return fmt.Errorf(`its "address" is %q, not host:port`, a.Address)
	}
	if a.Token == "" || strings.ContainsFunc(a.Token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return errors.New(`its "token" is missing or damaged`)
	}
	_, err := a.roots()
	return err
}

func (a Access) roots() (*x509.CertPool, error) {
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM([]byte(a.CA)) {
		return nil, errors.New(`its "ca" holds no PEM certificate`)
	}
	return roots, nil
}

// Write replaces the file at path in one step, with mode 0600: a reader never sees half of it.
func (a Access) Write(path string) error {
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if err != nil {
		return fmt.Errorf("write the access file: %w", err)
	}
	encoder := json.NewEncoder(draft)
	encoder.SetIndent("", "  ")
	if err = errors.Join(encoder.Encode(a), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("write the access file: %w", err), os.Remove(draft.Name()))
	}
	return nil
}
