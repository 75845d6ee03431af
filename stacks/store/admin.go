package store

import "poolkeeper/stacks/api"

// TokenChanges is the topic that is signaled when any token's record changes.
const TokenChanges = "tokens"

// AllTokens lists every token.
func (q Queries) AllTokens() ([]api.Token, error) { return all[api.Token](q, `SELECT doc FROM tokens`) }

// Token returns the token of that name.
func (q Queries) Token(name string) (*api.Token, error) {
	return one[api.Token](q, `SELECT doc FROM tokens WHERE name = $1`, name)
}

// TokenByHash returns the token whose secret has that hash.
func (q Queries) TokenByHash(hash string) (*api.Token, error) {
	return one[api.Token](q, `SELECT doc FROM tokens WHERE hash = $1`, hash)
}

// Tokens lists the tokens by name.
func (q Queries) Tokens(paging Paging) (api.Page[api.Token], error) {
	var f filter
	f.where("name > " + f.arg(paging.After))
	return page[api.Token](q, "tokens", "name", "name", f, paging.Limit)
}

// AddToken stores a token, in place of any earlier one of that name.
func (tx *Tx) AddToken(token api.Token, hash string) error {
	token.Secret = ""
	return tx.exec(`INSERT INTO tokens (name, hash, doc) VALUES ($1, $2, $3) ON CONFLICT (name) DO UPDATE SET hash = $2, doc = $3`,
		token.Name, hash, encode(token))
}

// UpdateToken changes a token's record, and leaves its secret.
func (tx *Tx) UpdateToken(token api.Token) error {
	tx.Signal(TokenChanges)
	return tx.exec(`UPDATE tokens SET doc = $2 WHERE name = $1`, token.Name, encode(token))
}

// AddAudit appends to the audit log.
func (tx *Tx) AddAudit(entry api.AuditEntry) error {
	return tx.exec(`INSERT INTO audit (caller, cluster, pool, doc) VALUES ($1, $2, $3, $4)`,
		entry.Caller, entry.Cluster, entry.Pool, encode(entry))
}

// AuditFilter narrows the audit log. Empty fields match everything.
type AuditFilter struct {
	Caller, Cluster, Pool string
	Paging
}

// Audit lists the audit log, newest first.
func (q Queries) Audit(want AuditFilter) (api.Page[api.AuditEntry], error) {
	var f filter
	f.equal("caller", want.Caller)
	f.equal("cluster", want.Cluster)
	f.equal("pool", want.Pool)
	if err := f.below("seq", want.After); err != nil {
		return api.Page[api.AuditEntry]{}, err
	}
	return page[api.AuditEntry](q, "audit", "seq", "seq DESC", f, want.Limit)
}

// Freeze returns a cluster's freeze.
func (q Queries) Freeze(cluster string) (*api.Freeze, error) {
	return one[api.Freeze](q, `SELECT doc FROM freezes WHERE cluster = $1`, cluster)
}

// SetFreeze freezes a cluster or, given nil, thaws it.
func (tx *Tx) SetFreeze(cluster string, freeze *api.Freeze) error {
	if freeze == nil {
		return tx.exec(`DELETE FROM freezes WHERE cluster = $1`, cluster)
	}
	return tx.exec(`INSERT INTO freezes (cluster, doc) VALUES ($1, $2) ON CONFLICT (cluster) DO UPDATE SET doc = $2`,
		cluster, encode(freeze))
}
