package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/jackpot-search/jackpot/internal/present/page"
)

const (
	cookieName     = "jackpot"
	sessionSeconds = 30 * 24 * 60 * 60
	maxFormBytes   = 4 << 10
)

// signIn admits a request with a bearer token or a session, and swaps a token in a link or a form for
// a session.
//
// A browser sends a host's cookies to all of its ports, and so to other users' servers on the same
// machine. The cookie is therefore bound to a path that only those who have signed in learn. Neither
// the path nor the cookie reveals the token, and the path alone admits nobody.
type signIn struct {
	admits       func(token string) bool
	home, cookie string
	routes       http.Handler
}

func newSignIn(config Config, routes http.Handler) *signIn {
	const homeLength = 16
	return &signIn{
		admits: config.Admits, routes: routes,
		home: "/" + derive(config.Secret, "path")[:homeLength], cookie: derive(config.Secret, "cookie"),
	}
}

func derive(secret, purpose string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(purpose))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// Link opens a study's page, or the index for an empty name. The dashboard's address is origin.
func Link(origin, study, token string) string {
	if study == "" {
		return origin + "/?token=" + token
	}
	return origin + "/study?name=" + url.QueryEscape(study) + "&token=" + token
}

func (s *signIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") && s.admits(token) {
		s.routes.ServeHTTP(w, r)
		return
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	switch token := strings.TrimSpace(r.FormValue("token")); {
	case token != "" && s.admits(token):
		s.beginSession(w, r)
	case token == "" && s.inSession(r):
		http.StripPrefix(s.home, s.routes).ServeHTTP(w, r)
	default:
		w.Header().Set("WWW-Authenticate", "Bearer")
		if err := send(w, http.StatusUnauthorized, func(w io.Writer) error { return page.SignIn(w, token != "") }); err != nil {
			http.Error(w, "The token is missing or wrong.", http.StatusUnauthorized)
		}
	}
}

func (s *signIn) inSession(r *http.Request) bool {
	return strings.HasPrefix(r.URL.Path, s.home+"/") && slices.ContainsFunc(r.CookiesNamed(cookieName), func(cookie *http.Cookie) bool {
		return hmac.Equal([]byte(cookie.Value), []byte(s.cookie))
	})
}

// beginSession sends the browser on to the page that it asked for, with no token in its address.
func (s *signIn) beginSession(w http.ResponseWriter, r *http.Request) {
	// Strict would hold the cookie back on the way here from the forwarding file.
	http.SetCookie(w, &http.Cookie{
		Name: cookieName, Value: s.cookie, Path: s.home, MaxAge: sessionSeconds,
		HttpOnly: true, Secure: r.TLS != nil, SameSite: http.SameSiteLaxMode,
	})
	query := r.URL.Query()
	query.Del("token")
	_, name := path.Split(r.URL.Path)
	target := url.URL{Path: s.home + "/" + name, RawQuery: query.Encode()}
	http.Redirect(w, r, target.String(), http.StatusSeeOther)
}
