package client_test

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/jackpot-search/jackpot/internal/access"
	"github.com/jackpot-search/jackpot/internal/must"
	"github.com/jackpot-search/jackpot/proto/client"
	"github.com/jackpot-search/jackpot/server"
)

func fileWith(t testing.TB, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	must.Succeed(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// writtenAccess writes over a file that anyone could read, and returns what it then holds.
func writtenAccess(t testing.TB) (client.Access, string) {
	secrets, err := access.NewSecrets()
	must.Succeed(t, err)
	want, path := client.Access{Address: "head:7600", CA: secrets.CA, Token: secrets.Worker}, fileWith(t, "old")
	must.Succeed(t, want.Write(path))
	if info, err := os.Stat(path); err != nil || info.Mode() != 0o600 {
		t.Errorf("the access file is not private: %v, %v", info, err)
	}
	text, err := os.ReadFile(path)
	must.Succeed(t, err)
	return want, string(text)
}

func TestAccessIsReadHoweverItWasSaved(t *testing.T) {
	want, text := writtenAccess(t)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	must.Succeed(t, err)
	for name, saved := range map[string]string{
		"as written": text, "BOM": "\ufeff" + text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n\r\n"), "UTF-16": wide,
	} {
		if got, err := client.ReadAccess(fileWith(t, saved)); err != nil || got != want {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
	if printed := fmt.Sprintf("%v %+v", want, &want); strings.Contains(printed, want.Token) {
		t.Errorf("printing shows the token: %s", printed)
	}
}

func TestBadAccessFileNamesItsFault(t *testing.T) {
	good, text := writtenAccess(t)
	for fault, saved := range map[string]string{
		"end of JSON": text[:len(text)/2],
		`"address"`:   strings.Replace(text, ":7600", "", 1),
		`"token"`:     strings.Replace(text, good.Token, good.Token+`\n`, 1),
		`"ca"`:        strings.Replace(text, "BEGIN", "", 1),
	} {
		if _, err := client.ReadAccess(fileWith(t, saved)); err == nil || !strings.Contains(err.Error(), fault) || strings.Contains(err.Error(), good.Token) {
			t.Errorf("want an error about %s, got %v", fault, err)
		}
	}
	if _, err := client.ReadAccess(filepath.Join(t.TempDir(), "missing")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
}

func FuzzReadAccess(f *testing.F) {
	_, text := writtenAccess(f)
	f.Add(text)
	f.Add("\xff\xfe{")
	f.Fuzz(func(t *testing.T, saved string) {
		path := fileWith(t, saved)
		first, err := client.ReadAccess(path)
		if err != nil {
			return
		}
		must.Succeed(t, first.Write(path))
		if second, err := client.ReadAccess(path); err != nil || second != first {
			t.Errorf("what was read once is not read again: %v", err)
		}
	})
}

func TestFilesArriveWhole(t *testing.T) {
	host, err := server.Start(server.Config{Dir: t.TempDir()})
	must.Succeed(t, err)
	defer host.Close()
	connection, err := client.Dial(host.ClientAccess())
	must.Succeed(t, err)
	defer connection.Close()

	for _, size := range []int{0, 1, 1 << 20, 9<<20 + 1} {
		content := make([]byte, size)
		rand.Read(content)
		path := fileWith(t, string(content))
		hash, err := connection.Upload(t.Context(), path)
		must.Succeed(t, err)
		if again, err := connection.Upload(t.Context(), path); err != nil || again != hash {
			t.Errorf("the second upload of %d bytes gives %q, %v", size, again, err)
		}
		var got bytes.Buffer
		must.Succeed(t, connection.Download(t.Context(), hash, &got))
		if !bytes.Equal(got.Bytes(), content) {
			t.Errorf("%d bytes came back as %d others", size, got.Len())
		}
	}
	if err := connection.Download(t.Context(), strings.Repeat("0", 64), &bytes.Buffer{}); status.Code(err) != codes.NotFound {
		t.Errorf("an unknown file gives %v", err)
	}
}
