package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"time"

	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/store"
)

const (
	webInterface = "web"
	// personPrefix keeps people apart from tokens, whose names have no colon.
	personPrefix = "oidc:"
)

// signedOut is the answer for a session that does not hold, unless err says that it could not be checked.
func signedOut(err error) (Session, error) {
	if err != nil {
		return Session{}, err
	}
	return Session{}, api.Errorf(api.Unauthenticated, "your session has ended: sign in again")
}

// Session is a signed-in browser.
type Session struct {
	access.Caller
	DisplayName string
	// Secret is what the browser holds. Only its hash is stored.
	Secret    string
	ExpiresAt time.Time
}

// SignInWithToken starts a session that acts as a token, and ends with it.
func (a *Auth) SignInWithToken(ctx context.Context, token string) (Session, error) {
	if _, err := a.Authenticate(ctx, token, webInterface); err != nil {
		return Session{}, err
	}
	if hashToken(token) == a.adminHash {
		return a.SignInAsAdmin(ctx, "with the admin token")
	}
	return a.signIn(ctx, rand.Text(), store.Session{TokenHash: hashToken(token)}, "with a token")
}

// SignInAsAdmin starts a session that ends when the admin token changes. The
// caller must have verified the user; how names the method in the audit log.
func (a *Auth) SignInAsAdmin(ctx context.Context, how string) (Session, error) {
	secret := rand.Text()
	return a.signIn(ctx, secret, store.Session{AdminSeal: a.adminSeal(secret)}, how)
}

// adminSeal ties a session to the admin token. The operator may have chosen a
// guessable one, so its plain hash stays out of the database.
func (a *Auth) adminSeal(secret string) string { return hashToken(secret + a.adminHash) }

// SignInPerson starts a session for someone whose ID token the caller has verified.
func (a *Auth) SignInPerson(ctx context.Context, person store.Person) (Session, error) {
	return a.signIn(ctx, rand.Text(), store.Session{Person: &person},
		"through "+person.Issuer+" as "+cmp.Or(person.DisplayName, person.ID))
}

func (a *Auth) signIn(ctx context.Context, secret string, record store.Session, how string) (Session, error) {
	record.ExpiresAt = a.Now().Add(a.Config().SessionLife())
	session, err := a.derive(secret, record)
	if err == nil {
		err = a.Throttle(session.Caller)
	}
	if err != nil {
		return Session{}, err
	}
	entry := api.AuditEntry{Action: "sign in", Detail: how}
	return session, a.Audited(ctx, session.Caller, entry, func(tx *store.Tx, _ *api.AuditEntry) error {
		if len(session.Grants) == 0 {
			return api.Errorf(api.Forbidden, "%s is in no group that has a role here: ask an admin to add you to one",
				session.DisplayName)
		}
		return tx.AddSession(hashToken(secret), record, a.Now())
	})
}

// ResumeSession returns the session that has a secret, with the rights that it has
// now, and counts the request against its rate limit.
func (a *Auth) ResumeSession(secret string) (Session, error) {
	record, err := a.DB.Session(hashToken(secret), a.Now())
	if record == nil {
		return signedOut(err)
	}
	session, err := a.derive(secret, *record)
	if err != nil || len(session.Grants) == 0 {
		return signedOut(err)
	}
	return session, a.Throttle(session.Caller)
}

// derive works out who a session stands for, from today's tokens and config.
func (a *Auth) derive(secret string, record store.Session) (Session, error) {
	session := Session{Interface: webInterface, Secret: secret, ExpiresAt: record.ExpiresAt}
	switch person, oidc := record.Person, a.Config().OIDC(); {
	case person != nil && oidc != nil && oidc.Issuer == person.Issuer:
		session.Name, session.DisplayName = personPrefix+person.ID, person.DisplayName
		for _, group := range person.Groups {
			session.Grants = slices.Concat(session.Grants, oidc.Groups[group])
		}
	case record.AdminSeal == a.adminSeal(secret):
		session.Caller = access.Root(adminName, webInterface)
	default:
		token, err := a.DB.TokenByHash(record.TokenHash)
		if token == nil || a.checkUsable(token) != nil {
			return signedOut(err)
		}
		session.Name, session.Grants, session.Recheck = token.Name, token.Grants, a.recheck(record.TokenHash)
	}
	session.DisplayName = cmp.Or(session.DisplayName, session.Name)
	return session, nil
}

// SignOut ends a session.
func (a *Auth) SignOut(ctx context.Context, session Session) error {
	return a.Audited(ctx, session.Caller, api.AuditEntry{Action: "sign out"}, func(tx *store.Tx, _ *api.AuditEntry) error {
		return tx.DeleteSession(hashToken(session.Secret))
	})
}
