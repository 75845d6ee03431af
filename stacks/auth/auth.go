// Package auth says who a caller is, limits how often they may ask, and keeps the audit log.
package auth

import (
	"poolkeeper/stacks/access"
	"poolkeeper/stacks/env"
	"poolkeeper/stacks/store"
)

// Auth holds the tokens, the sessions and the audit log.
type Auth struct {
	env.Env
	// adminHash is the hash of the token that is not in the database.
	adminHash string
	onRevoke  OnRevoke
	limits    limiters
	omitted   omissions
}

// OnRevoke is called in the transaction that revokes a token.
type OnRevoke func(tx *store.Tx, token string, by access.Caller) error

// New returns an Auth that accepts adminToken as the admin's token.
func New(e env.Env, adminToken string, onRevoke OnRevoke) *Auth {
	return &Auth{Env: e, adminHash: hashToken(adminToken), onRevoke: onRevoke}
}
