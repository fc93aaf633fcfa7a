package web_test

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/must"
	"github.com/jackpot-search/jackpot/server"
)

func TestEveryPageNeedsAViewersOrAClientsToken(t *testing.T) {
	s := newSite(t)
	s.create("secret-study", 9, "a")
	s.pull("secret-study", solved(1, "secret-solution"))
	for _, path := range []string{"", "study?name=secret-study", "report?study=secret-study", "solution?study=secret-study", "history?study=secret-study", "metrics"} {
		for _, token := range []string{"", "wrong", s.WorkerAccess().Token} {
			if refused := s.get(path, "Authorization", "Bearer "+token).expect(t, http.StatusUnauthorized); strings.Contains(refused.body, "secret-") {
				t.Errorf("%s tells of the study without a token", path)
			}
		}
		s.view(path).expect(t, http.StatusOK)
		s.get(path, "Authorization", "bearer "+s.ClientAccess().Token).expect(t, http.StatusOK)
	}
	s.get("?token="+s.WorkerAccess().Token).expect(t, http.StatusUnauthorized, "not one of this coordinator")
}

func TestALinkBecomesASessionThatOtherPortsNeverSee(t *testing.T) {
	s := newSite(t)
	s.create("cut", 9, "a")
	home := s.get(s.DashboardLink()).expect(t, http.StatusOK, ">cut<")
	s.get(home.url+"study?name=cut").expect(t, http.StatusOK, "Best so far")

	address, err := url.Parse(home.url)
	must.Succeed(t, err)
	cookies := s.http.Jar.Cookies(address)
	if len(cookies) != 1 || strings.Contains(home.url+home.body+cookies[0].Value, s.viewer.Token) {
		t.Fatalf("the token outlives the link: at %s, with the cookies %v", home.url, cookies)
	}
	if sent := s.http.Jar.Cookies(&url.URL{Scheme: "http", Host: "127.0.0.1:1", Path: "/"}); len(sent) > 0 {
		t.Errorf("another port would get %v", sent)
	}

	s.http.Jar = nil
	s.get(home.url).expect(t, http.StatusUnauthorized)
	s.get(home.url, "Cookie", "jackpot=wrong").expect(t, http.StatusUnauthorized)
	if outside := s.get("").expect(t, http.StatusUnauthorized); strings.Contains(outside.body, address.Path) {
		t.Error("the sign-in page gives the session's path away")
	}
}

func TestASessionOutlastsARestartButNotNewTokens(t *testing.T) {
	config := server.Config{Dir: t.TempDir(), Dashboard: "127.0.0.1:0"}
	first := startSite(t, config)
	home := first.get(first.DashboardLink()).url
	path := strings.TrimPrefix(home, first.DashboardURL())
	must.Succeed(t, first.Close())

	second := startSite(t, config)
	first.get(second.DashboardURL()+path).expect(t, http.StatusOK)
	must.Succeed(t, second.Close())

	config.RotateTokens = true
	first.get(startSite(t, config).DashboardURL()+path).expect(t, http.StatusUnauthorized)
}

func TestForeignHostsAndOriginsAreRefusedEvenWithAToken(t *testing.T) {
	s := newSite(t)
	for code, requests := range map[int][][]string{
		http.StatusForbidden: {
			{"Host", "rebound.test"}, {"Host", "localhost.rebound.test:80"}, {"Host", "192.0.2.1"},
			{"Origin", "http://rebound.test"}, {"Origin", "http://127.0.0.1:1"}, {"Origin", "null"},
			{"Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", "script"}, {"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "iframe"},
		},
		http.StatusOK: {
			{"Host", "localhost:8080"}, {"Host", "[::1]:8080"}, {"Origin", "http://" + s.viewer.Address},
			{"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document"},
		},
	} {
		for _, headers := range requests {
			if got := s.view("", headers...).code; got != code {
				t.Errorf("%q: status %d, want %d", headers, got, code)
			}
		}
	}
}

func TestOffLoopbackItSpeaksTLSUnderItsAdvertisedName(t *testing.T) {
	s := startSite(t, server.Config{Dir: t.TempDir(), Dashboard: ":0", Advertise: "head.test:7600"})
	port, found := strings.CutPrefix(s.DashboardURL(), "https://head.test:")
	if !found {
		t.Fatalf("the dashboard is at %s", s.DashboardURL())
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(s.viewer.CA))
	s.http.Transport = &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: "head.test"}}

	s.view("https://127.0.0.1:"+port, "Host", "head.test").expect(t, http.StatusOK)
	s.view("https://127.0.0.1:"+port, "Host", "rebound.test").expect(t, http.StatusForbidden)
	s.view("http://127.0.0.1:"+port).expect(t, http.StatusBadRequest)
}

func TestTheTokensFilesArePrivateAndGoWithTheDashboard(t *testing.T) {
	s := newSite(t)
	files := []string{filepath.Join(s.dir, server.DashboardFile), filepath.Join(s.dir, server.ViewerAccessFile)}
	for _, file := range files {
		if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", file, info, err)
		}
	}
	must.Succeed(t, s.Close())
	without, err := server.Start(server.Config{Dir: s.dir})
	must.Succeed(t, err)
	must.Succeed(t, without.Close())
	for _, file := range files {
		if _, err := os.Stat(file); err == nil {
			t.Errorf("%s is left, though there is no dashboard", file)
		}
	}
}
