package store

import (
	"time"

	"poolkeeper/stacks/access"
)

// ChatOrigin is where a chat request came from, and so where its answers go.
type ChatOrigin struct {
	Interface string `json:"door"`
	User      string `json:"user"`
	Channel   string `json:"channel"`
	// ReplyURL is a short-lived secret. It may be empty.
	ReplyURL string `json:"replyUrl,omitempty"`
}

// ChatReport is a chat's subscription to a run's progress.
type ChatReport struct {
	ChatOrigin
	Run string `json:"run"`
	// Public reports go to the whole channel, and others to User alone.
	Public bool `json:"public,omitempty"`
	// AskedApproval is set once the run's wait for approval has been reported, or need not be.
	AskedApproval bool `json:"askedApproval,omitempty"`
	// ToldPause is the time of the last pause that has been reported.
	ToldPause time.Time `json:"toldPause,omitzero"`
	Done      bool      `json:"done,omitempty"`
}

// AddChatRequest records a request's digest, and reports whether it is new.
// It forgets those seen before forgetBefore.
func (tx *Tx) AddChatRequest(digest string, now, forgetBefore time.Time) (added bool, err error) {
	if err := tx.exec(`DELETE FROM chat_requests WHERE seen_at < $1`, millis(forgetBefore)); err != nil {
		return false, err
	}
	err = scalars(tx.Queries, []any{&added},
		`INSERT INTO chat_requests (digest, seen_at) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING TRUE`,
		digest, millis(now))
	return added, err
}

// AddChatReport stores a report for a replica to post, unless its channel has had one for the same run.
func (tx *Tx) AddChatReport(r ChatReport, replica string) (added bool, err error) {
	err = scalars(tx.Queries, []any{&added},
		`INSERT INTO chat_reports (run, door, channel, replica, done, doc) VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING RETURNING TRUE`,
		r.Run, r.Interface, r.Channel, replica, r.Done, encode(r))
	return added, err
}

// UpdateChatReport records how far a report has got.
func (tx *Tx) UpdateChatReport(r ChatReport) error {
	return tx.exec(`UPDATE chat_reports SET done = $4, doc = $5 WHERE run = $1 AND door = $2 AND channel = $3`,
		r.Run, r.Interface, r.Channel, r.Done, encode(r))
}

// OwesChatReport reports whether a report is still a replica's to post.
func (q Queries) OwesChatReport(r ChatReport, replica string) (owes bool, err error) {
	err = scalars(q, []any{&owes},
		`SELECT replica = $4 AND NOT done FROM chat_reports WHERE run = $1 AND door = $2 AND channel = $3`,
		r.Run, r.Interface, r.Channel, replica)
	return owes, err
}

// AdoptChatReports gives a replica the unfinished reports of those that have gone.
func (tx *Tx) AdoptChatReports(replica string) ([]ChatReport, error) {
	return all[ChatReport](tx.Queries,
		`UPDATE chat_reports SET replica = $1 WHERE NOT done AND replica <> $1 AND replica NOT IN (SELECT id FROM replicas) RETURNING doc`, replica)
}

// PoolAddresses lists, as cluster/name, every pool that the grants cover.
func (q Queries) PoolAddresses(grants []access.Grant) ([]string, error) {
	var f filter
	f.visible(grants)
	return texts(q, `SELECT cluster || '/' || name FROM pools WHERE `+f.clauses[0]+` ORDER BY cluster, name`, f.args...)
}
