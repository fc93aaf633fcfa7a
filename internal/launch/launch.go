// Package launch starts workers on a cluster: it writes and submits Slurm jobs, and writes
// Kubernetes manifests. Placing and restarting them is left to the cluster's scheduler.
//
// Neither a script nor a manifest holds a token. Workers read theirs from the access file.
package launch

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/proto/client"
)

// Fleet is a number of equal workers.
type Fleet struct {
	Workers int
	// Slots is the cores that each asks for, and the pulls that it runs at once.
	Slots  int
	Labels []string
}

func (f Fleet) check() error {
	if f.Workers < 1 {
		return fmt.Errorf("--workers must be at least 1, not %d", f.Workers)
	}
	if f.Slots < 1 || f.Slots > spec.MaxSlots {
		return fmt.Errorf("--slots must be from 1 to %d, not %d", spec.MaxSlots, f.Slots)
	}
	for _, label := range f.Labels {
		if err := spec.CheckName(label); err != nil {
			return fmt.Errorf("bad --label: %w", err)
		}
	}
	return nil
}

func (f Fleet) labelFlags() []string {
	flags := make([]string, len(f.Labels))
	for i, label := range f.Labels {
		flags[i] = "--label=" + label
	}
	return flags
}

// checkOneLine refuses text that could end a directive or a comment, where no quoting helps.
func checkOneLine(texts ...string) error {
	for _, text := range texts {
		if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) }) {
			return fmt.Errorf("%q is not one line of printable text", text)
		}
	}
	return nil
}

// ErrLoopback says that workers on other machines cannot reach a coordinator.
var ErrLoopback = errors.New("no other machine can reach it; start it with `jackpot serve --listen :0`, " +
	"and with --advertise HOST where the nodes know this machine by another name")

// CheckAccess reads the access file that workers are to use. Its error may match ErrLoopback.
func CheckAccess(path string) error {
	access, err := client.ReadAccess(path)
	if err != nil {
		return err
	}
	host, _, _ := net.SplitHostPort(access.Address) // ReadAccess has checked it.
	if ip, _ := netip.ParseAddr(host); ip.IsLoopback() || host == "localhost" {
		return fmt.Errorf("the coordinator's address is %s, so %w", access.Address, ErrLoopback)
	}
	return nil
}
