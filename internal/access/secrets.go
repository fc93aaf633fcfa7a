// Package access decides who gets in: it keeps a coordinator's certificate authority and tokens,
// and checks the token of every gRPC call.
package access

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"time"

	"github.com/jackpot-search/jackpot/proto/client"
)

// Secrets is what a coordinator keeps across restarts so that its access files stay good. It lies
// outside the store, so a backup gives nothing away.
type Secrets struct {
	CA     string `json:"ca"`
	CAKey  string `json:"ca_key"`
	Client string `json:"client_token"`
	Worker string `json:"worker_token"`
	Viewer string `json:"viewer_token"`
	// Ports has the port that each listener last picked.
	Ports map[string]int `json:"ports"`
}

// NewSecrets makes a new authority and new tokens.
func NewSecrets() (*Secrets, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := certificateTemplate("jackpot authority")
	template.IsCA, template.MaxPathLenZero, template.KeyUsage = true, true, x509.KeyUsageCertSign
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	keyBytes, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	secrets := &Secrets{
		CA:    string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})),
		CAKey: string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyBytes})),
		Ports: map[string]int{},
	}
	secrets.RotateTokens()
	return secrets, nil
}

// certificateTemplate is valid whatever a machine's clock says: trust rests on the access file alone.
func certificateTemplate(name string) *x509.Certificate {
	return &x509.Certificate{
		Subject:               pkix.Name{CommonName: name},
		NotBefore:             time.Unix(0, 0),
		NotAfter:              time.Date(9999, time.December, 31, 23, 59, 59, 0, time.UTC),
		BasicConstraintsValid: true,
	}
}

// LoadSecrets reads a secrets file, or makes new secrets where there is none.
func LoadSecrets(path string) (*Secrets, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return NewSecrets()
	}
	if err != nil {
		return nil, err
	}
	secrets := &Secrets{}
	if json.Unmarshal(text, secrets) != nil || secrets.Client == "" || secrets.Worker == "" || secrets.Viewer == "" || secrets.Ports == nil {
		return nil, fmt.Errorf("%s is damaged: delete it, and hand out the new access files", path)
	}
	return secrets, nil
}

// Save replaces the secrets file in one step.
func (s *Secrets) Save(path string) error { return client.WriteSecret(path, s) }

// RotateTokens replaces all three tokens.
func (s *Secrets) RotateTokens() {
	s.Client, s.Worker, s.Viewer = rand.Text(), rand.Text(), rand.Text()
}

// TLS returns a server's configuration, with a new certificate for the given names and addresses.
func (s *Secrets) TLS(hosts ...string) (*tls.Config, error) {
	authority, err := tls.X509KeyPair([]byte(s.CA), []byte(s.CAKey))
	if err != nil {
		return nil, fmt.Errorf("the stored certificate authority: %w", err)
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := certificateTemplate("jackpot coordinator")
	template.KeyUsage, template.ExtKeyUsage = x509.KeyUsageDigitalSignature, []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else if host != "" {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, authority.Leaf, key.Public(), authority.PrivateKey)
	if err != nil {
		return nil, fmt.Errorf("a certificate for %q: %w", hosts, err)
	}
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}, MinVersion: tls.VersionTLS12}, nil
}
