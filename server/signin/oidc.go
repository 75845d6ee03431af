package signin

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"poolkeeper/stacks/api"
	"poolkeeper/stacks/config"
	"poolkeeper/stacks/store"
)

// CallbackPath is where the issuer sends people back to.
const CallbackPath = "/signin/oidc/callback"

const (
	// attemptCookie holds a sign-in under way, so that an unauthenticated request stores nothing here.
	attemptCookie = "poolkeeper-oidc"
	attemptLife   = 10 * time.Minute
)

var issuerClient = &http.Client{Timeout: 15 * time.Second}

// issuers discovers an issuer on first use, so that one that is down cannot stop the service from starting.
type issuers struct{ byURL sync.Map }

func (i *issuers) discover(ctx context.Context, address string) (*oidc.Provider, error) {
	if known, ok := i.byURL.Load(address); ok {
		return known.(*oidc.Provider), nil
	}
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, issuerClient), address)
	if err == nil {
		i.byURL.Store(address, provider)
	}
	return provider, err
}

// client is our registration with the issuer.
type client struct {
	oauth2.Config
	settings *config.OIDC
	provider *oidc.Provider
}

func (g *Gate) client(ctx context.Context) (client, error) {
	c := g.service.Config()
	settings := c.OIDC()
	if settings == nil {
		return client{}, api.Errorf(api.NotFound, "single sign-on is not set up here")
	}
	provider, err := g.issuers.discover(ctx, settings.Issuer)
	if err != nil {
		return client{}, g.failed(err)
	}
	return client{settings: settings, provider: provider,
		ClientID: settings.ClientID, ClientSecret: settings.ClientSecret, Endpoint: provider.Endpoint(),
		RedirectURL: c.PublicURL + CallbackPath, Scopes: append([]string{oidc.ScopeOpenID}, settings.Scopes...)}, nil
}

// failed logs the cause, and hides it from the unauthenticated client.
func (g *Gate) failed(cause error) error {
	g.log.Warn("single sign-on failed", "error", cause)
	return api.Errorf(api.Unauthenticated, "single sign-on failed; poolkeeper's log has the cause")
}

// BeginOIDC returns the issuer's page to send the browser to. FinishOIDC gives next back.
func (g *Gate) BeginOIDC(w http.ResponseWriter, r *http.Request, next string) (string, error) {
	c, err := g.client(r.Context())
	if err != nil {
		return "", err
	}
	state, nonce, verifier := rand.Text(), rand.Text(), oauth2.GenerateVerifier()
	attempt := url.Values{"state": {state}, "nonce": {nonce}, "verifier": {verifier}, "next": {next}}
	g.setCookie(w, r, attemptCookie, attempt.Encode(), time.Now().Add(attemptLife))
	return c.AuthCodeURL(state, oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier)), nil
}

// FinishOIDC signs in the browser that the issuer has sent back.
func (g *Gate) FinishOIDC(w http.ResponseWriter, r *http.Request) (next string, err error) {
	answer := r.URL.Query()
	attempt, err := url.ParseQuery(g.cookie(r, attemptCookie))
	if err != nil || attempt.Get("state") == "" || attempt.Get("state") != answer.Get("state") {
		return "", api.Errorf(api.Unauthenticated,
			"that sign-in was not started in this browser, or took too long: try again")
	}
	g.clearCookie(w, r, attemptCookie)
	if answer.Has("error") {
		return "", api.Errorf(api.Unauthenticated, "your identity provider refused: %.200s",
			cmp.Or(answer.Get("error_description"), answer.Get("error")))
	}
	c, err := g.client(r.Context())
	if err != nil {
		return "", err
	}
	person, err := c.redeem(oidc.ClientContext(r.Context(), issuerClient), answer.Get("code"), attempt)
	if err != nil {
		return "", g.failed(err)
	}
	session, err := g.service.Auth.SignInPerson(r.Context(), person)
	return attempt.Get("next"), g.setSessionCookie(w, r, session, err)
}

func (c client) redeem(ctx context.Context, code string, attempt url.Values) (store.Person, error) {
	tokens, err := c.Exchange(ctx, code, oauth2.VerifierOption(attempt.Get("verifier")))
	if err != nil {
		return store.Person{}, err
	}
	signed, _ := tokens.Extra("id_token").(string) // Verify refuses an absent one
	token, err := c.provider.Verifier(&oidc.Config{ClientID: c.ClientID}).Verify(ctx, signed)
	if err != nil {
		return store.Person{}, err
	}
	if token.Nonce != attempt.Get("nonce") {
		return store.Person{}, errors.New("the ID token has another sign-in's nonce")
	}
	return c.person(token)
}

func (c client) person(token *oidc.IDToken) (store.Person, error) {
	var claims map[string]json.RawMessage
	if err := token.Claims(&claims); err != nil {
		return store.Person{}, err
	}
	text := func(name string) (value string) {
		_ = json.Unmarshal(claims[name], &value) // a claim that is absent, or not text, stays empty
		return value
	}
	person := store.Person{
		Issuer: c.settings.Issuer, ID: text(c.settings.NameClaim), DisplayName: cmp.Or(text("name"), text("email")),
	}
	switch groups := claims[c.settings.GroupsClaim]; {
	case person.ID == "":
		return person, fmt.Errorf("the ID token has no %s claim", c.settings.NameClaim)
	case c.settings.NameClaim == "email" && string(claims["email_verified"]) != "true":
		return person, fmt.Errorf("the issuer has not verified the address %s", person.ID)
	case groups != nil && json.Unmarshal(groups, &person.Groups) != nil:
		return person, fmt.Errorf("the ID token's %s claim is not a list of names", c.settings.GroupsClaim)
	}
	return person, nil
}
