// Package signin ties a browser to a session: by token, by a one-time link or
// through OpenID Connect. It draws no pages.
package signin

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"poolkeeper/stacks"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/auth"
)

// LinkLife is how long a one-time link works.
const LinkLife = 15 * time.Minute

const sessionCookie = "poolkeeper-session"

// Gate signs browsers in and out.
type Gate struct {
	service *stacks.Service
	log     *slog.Logger
	issuers issuers
	// links holds the end of each unused link's life, by its code.
	links sync.Map
}

// New returns a Gate. It follows the service's config as that is reloaded.
func New(service *stacks.Service, log *slog.Logger) *Gate { return &Gate{service: service, log: log} }

// Session returns the session of the browser that sent a request.
func (g *Gate) Session(r *http.Request) (auth.Session, error) {
	return g.service.Auth.ResumeSession(g.cookie(r, sessionCookie))
}

// WithToken signs a browser in as the holder of a token.
func (g *Gate) WithToken(w http.ResponseWriter, r *http.Request, token string) error {
	session, err := g.service.Auth.SignInWithToken(r.Context(), strings.TrimSpace(token))
	if err != nil && g.service.Explain(err).Code == api.Unauthenticated {
		return api.Errorf(api.Unauthenticated, "that token is unknown, revoked or expired")
	}
	return g.setSessionCookie(w, r, session, err)
}

// NewLinkCode returns a code that signs one browser in as the admin.
func (g *Gate) NewLinkCode() string {
	code := rand.Text()
	g.links.Store(code, time.Now().Add(LinkLife))
	return code
}

// WithLink uses up a code from NewLinkCode.
func (g *Gate) WithLink(w http.ResponseWriter, r *http.Request, code string) error {
	if end, ok := g.links.LoadAndDelete(code); !ok || time.Now().After(end.(time.Time)) {
		return api.Errorf(api.Unauthenticated,
			"that link has been used or has expired: sign in with the admin token, or restart poolkeeper for a new link")
	}
	session, err := g.service.Auth.SignInAsAdmin(r.Context(), "with the one-time link")
	return g.setSessionCookie(w, r, session, err)
}

// setSessionCookie gives the browser the outcome of a sign-in, unless that failed.
func (g *Gate) setSessionCookie(w http.ResponseWriter, r *http.Request, session auth.Session, err error) error {
	if err == nil {
		g.setCookie(w, r, sessionCookie, session.Secret, session.ExpiresAt)
	}
	return err
}

// SignOut ends a browser's session.
func (g *Gate) SignOut(w http.ResponseWriter, r *http.Request, session auth.Session) error {
	g.clearCookie(w, r, sessionCookie)
	return g.service.Auth.SignOut(r.Context(), session)
}

// FormToken is what a session's forms carry, to show that they came from its own pages.
func FormToken(session auth.Session) string {
	mac := hmac.New(sha256.New, []byte(session.Secret))
	mac.Write([]byte("form"))
	return hex.EncodeToString(mac.Sum(nil))
}

// CheckFormToken refuses a form that does not carry the session's FormToken.
func CheckFormToken(session auth.Session, token string) error {
	if !hmac.Equal([]byte(token), []byte(FormToken(session))) {
		return api.Errorf(api.Forbidden, "this form is not from your current session: reload the page and try again")
	}
	return nil
}

// Secure reports whether the browser uses HTTPS, to us or to a proxy in front.
func (g *Gate) Secure(r *http.Request) bool {
	return r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" ||
		strings.HasPrefix(g.service.Config().PublicURL, "https://")
}

// cookieName adds the prefix that stops a neighboring subdomain from setting the cookie.
func (g *Gate) cookieName(r *http.Request, name string) string {
	if g.Secure(r) {
		return "__Host-" + name
	}
	return name
}

func (g *Gate) cookie(r *http.Request, name string) string {
	cookie, err := r.Cookie(g.cookieName(r, name))
	if err != nil {
		return ""
	}
	return cookie.Value
}

// setCookie uses Lax, not Strict, so that a link from chat or the issuer arrives signed in.
func (g *Gate) setCookie(w http.ResponseWriter, r *http.Request, name, value string, expires time.Time) {
	http.SetCookie(w, &http.Cookie{
		Name: g.cookieName(r, name), Value: value, Path: "/", Expires: expires,
		HttpOnly: true, Secure: g.Secure(r), SameSite: http.SameSiteLaxMode,
	})
}

func (g *Gate) clearCookie(w http.ResponseWriter, r *http.Request, name string) {
	g.setCookie(w, r, name, "", time.Unix(0, 0))
}
