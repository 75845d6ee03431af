package engine

import (
	"context"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
)

// connect gives the session a client of its cloud, which sends nothing yet.
func (s *Session) connect() (err error) {
	if s.PluginCommand != nil {
		s.client, err = openSandbox(s.Env)
		return err
	}
	if s.connection, err = cloud.NewConnection(s.Env); err != nil {
		return err
	}
	s.client, err = s.provider.Connect(s.Cluster, s.connection)
	return err
}

// ClusterBusyWith says what holds up changes to the cluster's pools, if anything. Like Status, it
// asks the cloud's own API, and may be called while an operation is under way.
func (s *Session) ClusterBusyWith(ctx context.Context, pool spec.Spec) (string, error) {
	busyWith, err := s.client.Cluster(ctx, pool)
	return busyWith, s.explainClient(ctx, err)
}

// Status returns nil if the cloud says that it has no such pool.
func (s *Session) Status(ctx context.Context, ref cloud.Ref) (*cloud.Status, error) {
	status, err := s.client.Pool(ctx, ref)
	if status != nil {
		status.Reason = sentence(s.redact(status.Reason))
	}
	return status, s.explainClient(ctx, err)
}

// Unreported names the settings of a pool that its cloud has and its provider does not report.
func (s *Session) Unreported(ctx context.Context, id string) ([]string, error) {
	inspector, ok := s.client.(cloud.Inspector)
	if !ok {
		return nil, nil
	}
	names, err := inspector.Unreported(ctx, id)
	return names, s.explainClient(ctx, err)
}

// confirm returns the status of a pool that the provider has just reported, or an Unconfirmed error if it has none.
func (s *Session) confirm(ctx context.Context, ref cloud.Ref) (*cloud.Status, error) {
	status, err := s.Status(ctx, ref)
	if status == nil && err == nil {
		err = &Error{Kind: Unconfirmed, Message: "the provider reports the pool, and the cloud does not show it"}
	}
	return status, err
}

func (s *Session) explainClient(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	failure := &Error{Kind: kindOfClientError(s.provider, err), Message: sentence(s.redact(err.Error()))}
	return unlessCanceled(ctx, failure)
}
