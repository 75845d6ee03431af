package stacks

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/store"
)

// chatMemory is far longer than Slack's signatures last, because Mattermost's requests carry no time.
const chatMemory = 30 * 24 * time.Hour

// IsNewChatRequest remembers a verified request, and reports whether this is its first arrival.
func (s *Service) IsNewChatRequest(ctx context.Context, request []byte) (isNew bool, err error) {
	digest := sha256.Sum256(request)
	err = s.env.DB.Write(ctx, func(tx *store.Tx) error {
		isNew, err = tx.AddChatRequest(hex.EncodeToString(digest[:]), s.Now(), s.Now().Add(-chatMemory))
		return err
	})
	return isNew, err
}

// CheckChatCaller refuses a person whose token has been revoked, and not issued again.
func (s *Service) CheckChatCaller(caller access.Caller) error {
	token, err := s.env.DB.Token(caller.Name)
	if token == nil || token.RevokedAt.IsZero() && !token.Held {
		return err
	}
	return api.Errorf(api.Unauthenticated,
		"the token %s has been revoked or held, and with it your rights in chat", token.Name)
}

// AddChatReport stores a report for this process to post, unless its channel has had one for the same run.
func (s *Service) AddChatReport(ctx context.Context, report store.ChatReport) (added bool, err error) {
	err = s.env.DB.Write(ctx, func(tx *store.Tx) error {
		added, err = tx.AddChatReport(report, s.Scheduler.Replica)
		return err
	})
	return added, err
}

// UpdateChatReport records how far a report has got.
func (s *Service) UpdateChatReport(ctx context.Context, report store.ChatReport) error {
	return s.env.DB.Write(ctx, func(tx *store.Tx) error { return tx.UpdateChatReport(report) })
}

// AdoptChatReports takes over the unfinished reports of services that have gone.
func (s *Service) AdoptChatReports(ctx context.Context) (adopted []store.ChatReport, err error) {
	err = s.env.DB.Write(ctx, func(tx *store.Tx) error {
		adopted, err = tx.AdoptChatReports(s.Scheduler.Replica)
		return err
	})
	return adopted, err
}

// OwesChatReport reports whether a report is still this process's to post.
func (s *Service) OwesChatReport(report store.ChatReport) (bool, error) {
	return s.env.DB.OwesChatReport(report, s.Scheduler.Replica)
}

// PoolAddresses lists, as cluster/name, every pool that the caller may see.
func (s *Service) PoolAddresses(caller access.Caller) ([]string, error) {
	return s.env.DB.PoolAddresses(caller.Grants)
}
