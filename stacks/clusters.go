package stacks

import (
	"cmp"
	"context"

	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/auth"
	"poolkeeper/stacks/store"
)

// Clusters lists the clusters on which the caller has a role, by name.
func (s *Service) Clusters(caller access.Caller, paging store.Paging) (api.Page[api.Cluster], error) {
	page, c := api.Page[api.Cluster]{Items: []api.Cluster{}}, s.Config()
	for _, name := range c.ClusterNames() {
		if name <= paging.After || !caller.Sees(name) {
			continue
		}
		if len(page.Items) == paging.Limit {
			page.Next = page.Items[paging.Limit-1].Name
			break
		}
		cluster, err := s.Cluster(caller, name)
		if err != nil {
			return page, err
		}
		page.Items = append(page.Items, cluster)
	}
	return page, nil
}

// Cluster describes a cluster.
func (s *Service) Cluster(caller access.Caller, name string) (api.Cluster, error) {
	c, err := s.Auth.ClusterFor(caller, name)
	if err != nil {
		return api.Cluster{}, err
	}
	freeze, err := s.env.DB.Freeze(name)
	// An admin of any one team could read a preset from a pool of their own.
	team := cmp.Or(append(caller.Teams(access.Admin, name), access.Any)...)
	presets := s.maskFor(caller, name, team).Presets(c.Presets)
	return api.Cluster{
		Name: name, Provider: c.Provider, ID: c.ID, Zones: c.Zones, Sandbox: c.IsSandbox(), Concurrency: c.Concurrency,
		Approval: c.Approval, Guardrails: c.Guardrails, Presets: presets, Freeze: freeze, Kubeconfig: c.Kubeconfig != "",
	}, err
}

// Freeze stops changes to a cluster, for the reason in a YAML or JSON
// api.FreezeRequest. Runs that have begun to change the cloud finish.
func (s *Service) Freeze(ctx context.Context, caller access.Caller, cluster string, body []byte) error {
	entry := api.AuditEntry{Action: "freeze", Cluster: cluster}
	return s.Auth.Audited(ctx, caller, entry, func(tx *store.Tx, entry *api.AuditEntry) error {
		if err := s.mayFreeze(caller, cluster); err != nil {
			return err
		}
		request, err := api.Decode[api.FreezeRequest](body)
		if err != nil {
			return err
		}
		entry.Detail = request.Reason
		return tx.SetFreeze(cluster, &api.Freeze{Reason: request.Reason, By: caller.Name, At: s.Now()})
	})
}

// Thaw lifts a freeze.
func (s *Service) Thaw(ctx context.Context, caller access.Caller, cluster string) error {
	entry := api.AuditEntry{Action: "thaw", Cluster: cluster}
	return s.Auth.Audited(ctx, caller, entry, func(tx *store.Tx, _ *api.AuditEntry) error {
		if err := s.mayFreeze(caller, cluster); err != nil {
			return err
		}
		return tx.SetFreeze(cluster, nil)
	})
}

func (s *Service) mayFreeze(caller access.Caller, cluster string) error {
	if _, err := s.Auth.ClusterFor(caller, cluster); err != nil {
		return err
	}
	return auth.Require(caller, access.Admin, access.Any, cluster)
}
