package web_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/harness"
	"github.com/jackpot-search/jackpot/internal/must"
)

// firefoxSettings pick a free port, and keep the browser from looking up any host.
const firefoxSettings = `user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("network.connectivity-service.enabled", false);
user_pref("network.captive-portal-service.enabled", false);
`

// newFirefox drives Firefox by Marionette, its own protocol: JSON messages, each after its length.
func newFirefox(t *testing.T) *browser {
	t.Helper()
	must.Have(t, "firefox-esr")
	box := harness.New(t)
	box.Write("profile/user.js", firefoxSettings)
	firefox := box.StartProgram("env", "HOME="+box.Path("."), "firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", box.Path("profile"))
	const portFile = "profile/MarionetteActivePort"
	firefox.Await("it listens", func() bool { return box.Exists(portFile) && box.Read(portFile) != "" })
	connection, err := new(net.Dialer).DialContext(t.Context(), "tcp", "127.0.0.1:"+strings.TrimSpace(box.Read(portFile)))
	must.Succeed(t, err)
	m := marionette{connection, bufio.NewReader(connection)}
	must.Succeed(t, m.receive(new(any)))
	_, err = m.call("WebDriver:NewSession", map[string]any{"acceptInsecureCerts": true})
	must.Succeed(t, err)
	t.Cleanup(func() {
		_, err := m.call("Marionette:Quit", map[string]any{})
		must.Succeed(t, errors.Join(err, connection.Close()))
		firefox.Wait()
		harness.Eventually(t, "its helpers have stopped writing", func() bool { return os.RemoveAll(box.Dir) == nil })
	})
	return &browser{
		t: t,
		navigate: func(url string) error {
			_, err := m.call("WebDriver:Navigate", map[string]any{"url": url})
			return err
		},
		evaluate: func(promise string) (string, error) {
			return m.call("WebDriver:ExecuteScript", map[string]any{"script": "return " + promise, "args": []any{}})
		},
	}
}

type marionette struct {
	out io.Writer
	in  *bufio.Reader
}

func (m marionette) call(command string, parameters any) (string, error) {
	request, err := json.Marshal([]any{0, 1, command, parameters})
	if err == nil {
		_, err = fmt.Fprintf(m.out, "%d:%s", len(request), request)
	}
	var failure struct{ Message string }
	var result struct{ Value string }
	if err == nil {
		err = m.receive(&[]any{new(int), new(int), &failure, &result})
	}
	if failure.Message != "" {
		err = errors.New(failure.Message)
	}
	return result.Value, err
}

func (m marionette) receive(into any) error {
	var size int
	if _, err := fmt.Fscanf(m.in, "%d:", &size); err != nil {
		return err
	}
	message := make([]byte, size)
	if _, err := io.ReadFull(m.in, message); err != nil {
		return err
	}
	return json.Unmarshal(message, into)
}
