package stacks

import (
	"context"

	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/store"
)

// Pool returns a pool. To a caller who may not see it, it does not exist.
func (s *Service) Pool(ctx context.Context, caller access.Caller, cluster, name string) (*api.Pool, error) {
	if _, err := s.Auth.ClusterFor(caller, cluster); err != nil {
		return nil, err
	}
	switch p, err := s.env.DB.Pool(cluster, name); {
	case err != nil:
		return nil, err
	case p == nil:
		return nil, api.NoPool(cluster, name)
	case !caller.Has(access.Viewer, p.Team, cluster):
		entry := api.AuditEntry{Action: "read pool", Cluster: cluster, Pool: name}
		return nil, s.Auth.Refuse(ctx, caller, entry, api.NoPool(cluster, name))
	default:
		return new(s.showPool(caller, p)), nil
	}
}

// Outputs returns what the cloud last said about a pool.
func (s *Service) Outputs(ctx context.Context, caller access.Caller, cluster, name string) (*api.Outputs, error) {
	pool, err := s.Pool(ctx, caller, cluster, name)
	if err != nil {
		return nil, err
	}
	if pool.Outputs == nil {
		return nil, api.Errorf(api.NotInCloud, "pool %s is %s, and has no outputs", name, pool.Status)
	}
	return pool.Outputs, nil
}

// Pools lists the pools that the caller may see.
func (s *Service) Pools(caller access.Caller, filter store.PoolFilter) (api.Page[api.Pool], error) {
	if err := checkSearch(filter); err != nil {
		return api.Page[api.Pool]{}, err
	}
	page, err := s.env.DB.Pools(caller.Grants, filter)
	return show(page, caller, s.showPool), err
}

// Revisions lists the specs that a pool has had.
func (s *Service) Revisions(
	ctx context.Context, caller access.Caller, cluster, name string, paging store.Paging,
) (api.Page[api.Revision], error) {
	pool, err := s.Pool(ctx, caller, cluster, name)
	if err != nil {
		return api.Page[api.Revision]{}, err
	}
	page, err := s.env.DB.Revisions(cluster, name, paging)
	for i, revision := range page.Items {
		page.Items[i].Spec = *s.maskFor(caller, cluster, pool.Team).Spec(&revision.Spec)
	}
	return page, err
}
