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

	"github.com/google/renameio/v2"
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

// Write replaces the file at path, as WriteSecret does.
func (a Access) Write(path string) error {
	if err := WriteSecret(path, a); err != nil {
		return fmt.Errorf("write the access file: %w", err)
	}
	return nil
}

// WriteSecret replaces a file in one step with a value's JSON. Its mode is 0600, whatever that of
// the earlier file was.
func WriteSecret(path string, value any) error {
	draft, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(draft)
	encoder.SetIndent("", "  ")
	if err = encoder.Encode(value); err == nil {
		err = draft.CloseAtomicallyReplace()
	}
	return errors.Join(err, draft.Cleanup())
}
