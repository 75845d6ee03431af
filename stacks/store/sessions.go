package store

import "time"

// Session is a browser's sign-in. It holds no rights: each request derives them
// from the token, or the groups, that the session was made from.
type Session struct {
	ExpiresAt time.Time `json:"expiresAt"`
	// One of these three is set.
	TokenHash string  `json:"tokenHash,omitempty"`
	AdminSeal string  `json:"adminSeal,omitempty"`
	Person    *Person `json:"person,omitempty"`
}

// Person is someone whom an OpenID Connect issuer has vouched for.
type Person struct {
	Issuer string `json:"issuer"`
	// ID is the value of the config's name claim.
	ID string `json:"id"`
	// DisplayName is for showing only.
	DisplayName string   `json:"displayName,omitempty"`
	Groups      []string `json:"groups"`
}

// Session returns the session whose secret has that hash, unless it has expired.
func (q Queries) Session(hash string, now time.Time) (*Session, error) {
	return one[Session](q, `SELECT doc FROM sessions WHERE hash = $1 AND expires_at > $2`, hash, millis(now))
}

// AddSession stores a session, and removes those that have expired.
func (tx *Tx) AddSession(hash string, session Session, now time.Time) error {
	if err := tx.exec(`DELETE FROM sessions WHERE expires_at <= $1`, millis(now)); err != nil {
		return err
	}
	return tx.exec(`INSERT INTO sessions (hash, expires_at, doc) VALUES ($1, $2, $3)`, hash,
		millis(session.ExpiresAt), encode(session))
}

// DeleteSession ends a session.
func (tx *Tx) DeleteSession(hash string) error {
	return tx.exec(`DELETE FROM sessions WHERE hash = $1`, hash)
}

// DeleteAllSessions signs everyone out.
func (tx *Tx) DeleteAllSessions() error { return tx.exec(`DELETE FROM sessions`) }
