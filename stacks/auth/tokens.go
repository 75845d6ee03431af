package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"time"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/store"
)

const (
	adminName        = "admin"
	defaultTokenLife = 90 * 24 * time.Hour
)

// NewSecret returns a bearer token. The prefix lets secret scanners find one.
func NewSecret() string { return "pk_" + rand.Text() }

// hashToken needs no salt or stretching: a token is 130 random bits.
func hashToken(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Authenticate returns the caller that holds a bearer token, and counts the
// request against its rate limit.
func (a *Auth) Authenticate(ctx context.Context, secret, iface string) (access.Caller, error) {
	hash := hashToken(secret)
	if subtle.ConstantTimeCompare([]byte(hash), []byte(a.adminHash)) == 1 {
		caller := access.Root(adminName, iface)
		return caller, a.Throttle(caller)
	}
	token, err := a.DB.TokenByHash(hash)
	if err != nil {
		return access.Caller{}, err
	}
	if token == nil {
		return access.Caller{}, api.Errorf(api.Unauthenticated, "send a valid token as Authorization: Bearer")
	}
	caller := access.Caller{Name: token.Name, Grants: token.Grants, Interface: iface, Recheck: a.recheck(hash)}
	if err := a.Throttle(caller); err != nil {
		return access.Caller{}, err
	}
	if err := a.checkUsable(token); err != nil {
		return access.Caller{}, a.Refuse(ctx, caller, api.AuditEntry{Action: "sign in"}, err)
	}
	return caller, nil
}

// recheck returns the Recheck of a caller who holds the token with that hash.
func (a *Auth) recheck(hash string) func() error {
	return func() error {
		token, err := a.DB.TokenByHash(hash)
		if err != nil {
			return err
		}
		if token == nil {
			return api.Errorf(api.Unauthenticated, "the token has been replaced")
		}
		return a.checkUsable(token)
	}
}

func (a *Auth) checkUsable(token *api.Token) error {
	if err := a.checkLive(token); err != nil || !token.Held {
		return err
	}
	return api.Errorf(api.Unauthenticated, "the token %s came from a backup, and is held until an admin releases it",
		token.Name)
}

func (a *Auth) checkLive(token *api.Token) error {
	switch {
	case !token.RevokedAt.IsZero():
		return api.Errorf(api.Unauthenticated, "the token %s has been revoked", token.Name)
	case !a.Now().Before(token.ExpiresAt):
		return api.Errorf(api.Unauthenticated, "the token %s expired at %s", token.Name, token.ExpiresAt.Format(time.RFC3339))
	}
	return nil
}

// CreateToken issues a token from a YAML or JSON api.TokenRequest.
func (a *Auth) CreateToken(ctx context.Context, caller access.Caller, body []byte) (api.Token, error) {
	var token api.Token
	err := a.Audited(ctx, caller, api.AuditEntry{Action: "create token"}, func(tx *store.Tx, entry *api.AuditEntry) error {
		if err := Require(caller, access.Admin, access.Any, access.Any); err != nil {
			return err
		}
		request, err := api.Decode[api.TokenRequest](body)
		if err != nil {
			return err
		}
		entry.Detail = string(spec.MustJSON(request))
		if err := spec.CheckName("name", request.Name); err != nil {
			return err
		}
		if err := a.Config().CheckGrants("grants", request.Grants).Err(); err != nil {
			return err
		}
		old, err := tx.Token(request.Name)
		if err != nil {
			return err
		}
		if isReserved(request.Name) || old != nil && a.checkLive(old) == nil {
			return api.Errorf(api.Conflict, "the name %s is in use: choose another, or revoke that token first", request.Name)
		}
		issuer, err := identityOf(tx.Queries, caller.Name)
		if err != nil {
			return err
		}
		token = api.Token{
			Owner: cmp.Or(request.Owner, issuer.owner),
			Name:  request.Name, Grants: request.Grants, Secret: NewSecret(), CreatedBy: caller.Name, CreatedAt: a.Now(),
			ExpiresAt: a.Now().Add(cmp.Or(time.Duration(request.ExpiresIn), defaultTokenLife)),
		}
		return tx.AddToken(token, hashToken(token.Secret))
	})
	return token, err
}

// RevokeToken ends a token at once. Its record stays.
func (a *Auth) RevokeToken(ctx context.Context, caller access.Caller, name string) error {
	return a.changeToken(ctx, caller, "revoke token", name, func(tx *store.Tx, token *api.Token, _ *api.AuditEntry) error {
		token.RevokedAt = cmp.Or(token.RevokedAt, a.Now())
		return a.onRevoke(tx, name, caller)
	})
}

// ReleaseToken lets a token that a restore has held be used again.
func (a *Auth) ReleaseToken(ctx context.Context, caller access.Caller, name string) error {
	return a.changeToken(ctx, caller, "release token", name, func(_ *store.Tx, token *api.Token, _ *api.AuditEntry) error {
		token.Held = false
		return nil
	})
}

// EditToken changes whom a token belongs to, by a YAML or JSON api.TokenEdit.
func (a *Auth) EditToken(ctx context.Context, caller access.Caller, name string, body []byte) error {
	edit, invalid := api.Decode[api.TokenEdit](body)
	return a.changeToken(ctx, caller, "edit token", name,
		func(_ *store.Tx, token *api.Token, entry *api.AuditEntry) error {
			token.Owner, entry.Detail = edit.Owner, name+" belongs to "+edit.Owner
			return invalid
		})
}

func (a *Auth) changeToken(
	ctx context.Context, caller access.Caller, action, name string,
	change func(*store.Tx, *api.Token, *api.AuditEntry) error,
) error {
	entry := api.AuditEntry{Action: action, Detail: name}
	return a.Audited(ctx, caller, entry, func(tx *store.Tx, entry *api.AuditEntry) error {
		if err := Require(caller, access.Admin, access.Any, access.Any); err != nil {
			return err
		}
		token, err := tx.Token(name)
		if err != nil {
			return err
		}
		if token == nil {
			return api.Errorf(api.NotFound, "there is no token %.60q", name)
		}
		if err := change(tx, token, entry); err != nil {
			return err
		}
		return tx.UpdateToken(*token)
	})
}

// Tokens lists the tokens, without their secrets.
func (a *Auth) Tokens(ctx context.Context, caller access.Caller, paging store.Paging) (api.Page[api.Token], error) {
	if err := Require(caller, access.Admin, access.Any, access.Any); err != nil {
		return api.Page[api.Token]{}, a.Refuse(ctx, caller, api.AuditEntry{Action: "read tokens"}, err)
	}
	return a.DB.Tokens(paging)
}
