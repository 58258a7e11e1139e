package serve

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// guard keeps out web pages, which can reach loopback through the user's browser, and clients without the token.
func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !s.knownHost(r.Host):
			s.refuse(w, r, http.StatusForbidden, "foreign_host", "this server does not answer to that Host: call it by its address, or have the name allowed")
		case fromAnotherSite(r) && (!s.options.Pages || !followsLink(r)):
			s.refuse(w, r, http.StatusForbidden, "foreign_origin", "this server does not answer web pages of another origin")
		case s.options.Token == "":
			next.ServeHTTP(w, r)
		case !s.hasToken(r) && !slices.Contains(s.options.Open, r.URL.Path):
			w.Header().Set("WWW-Authenticate", "Bearer")
			s.refuse(w, r, http.StatusUnauthorized, "invalid_api_key", "send this server's client token as the API key, in \"Authorization: Bearer TOKEN\"")
		default:
			next.ServeHTTP(w, withoutToken(r))
		}
	})
}

// knownHost refuses the names that a stranger could point at this machine. An IP address is not one of them.
func (s *Server) knownHost(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	if ip := net.ParseIP(host); ip != nil && (ip.IsLoopback() || !s.loopback) {
		return true
	}
	same := func(name string) bool { return strings.EqualFold(name, host) }
	return same("localhost") || slices.ContainsFunc(s.options.Hosts, same)
}

func fromAnotherSite(r *http.Request) bool {
	// A browser leaves Origin off a plain GET, such as an image's.
	if site := r.Header.Get("Sec-Fetch-Site"); site == "cross-site" || site == "same-site" {
		return true
	}
	return slices.ContainsFunc(r.Header.Values("Origin"), func(origin string) bool {
		return !strings.EqualFold(origin, "http://"+r.Host) && !strings.EqualFold(origin, "https://"+r.Host)
	})
}

func followsLink(r *http.Request) bool {
	return r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document"
}

func (s *Server) hasToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	// Hashes are compared, so that the time taken does not give away the token's length.
	got, want := sha256.Sum256([]byte(strings.TrimSpace(token))), sha256.Sum256([]byte(s.options.Token))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1 && strings.EqualFold(scheme, "Bearer")
}

// withoutToken keeps the token from being sent on. Some clients repeat their key in a header of its own.
func withoutToken(r *http.Request) *http.Request {
	r = r.Clone(r.Context())
	for _, name := range []string{"Authorization", "Api-Key", "X-Api-Key"} {
		r.Header.Del(name)
	}
	return r
}

// refuse answers in the shape of OpenAI's errors, which its clients show to their users.
func (s *Server) refuse(w http.ResponseWriter, r *http.Request, status int, code, message string) {
	s.options.Log.Warn("refused", "status", status, "reason", code, "client", r.RemoteAddr)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]any{
		"error": map[string]any{"message": message, "type": "invalid_request_error", "param": nil, "code": code},
	})
}
