package web

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/jackpot-search/jackpot/internal/present/page"
)

// sameOrigin keeps other sites from using a signed-in browser: by a name of theirs that resolves to this
// machine (DNS rebinding), by a script, or by a frame.
func (d *dashboard) sameOrigin(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", page.ContentPolicy()+"; frame-ancestors 'none'")
		header.Set("X-Frame-Options", "DENY")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		switch {
		case !d.knowsHost(r.Host):
			http.Error(w, "The dashboard does not answer to this host name. Use its IP address, or the name given to --advertise.", http.StatusForbidden)
		case fromElsewhere(r):
			http.Error(w, "The dashboard does not answer pages of another origin.", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	}
}

// knowsHost takes any port, since a tunnel changes it.
func (d *dashboard) knowsHost(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsLoopback() || !d.Loopback
	}
	isHost := func(name string) bool { return strings.EqualFold(name, host) }
	return isHost("localhost") || (!d.Loopback && slices.ContainsFunc(d.Names, isHost))
}

// fromElsewhere reports whether another origin's page made a request, other than by a link.
func fromElsewhere(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" && origin != "http://"+r.Host && origin != "https://"+r.Host {
		return true
	}
	site := r.Header.Get("Sec-Fetch-Site")
	return (site == "cross-site" || site == "same-site") && r.Header.Get("Sec-Fetch-Dest") != "document"
}
