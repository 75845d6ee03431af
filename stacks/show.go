package stacks

import (
	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/config"
	"poolkeeper/stacks/mask"
	"poolkeeper/stacks/pool"
	"poolkeeper/stacks/run"
)

// maskFor hides nothing from an admin of the team, except in chat, where a channel may be reading.
func (s *Service) maskFor(caller access.Caller, cluster, team string) mask.Mask {
	if caller.Has(access.Admin, team, cluster) && !isChat(caller.Interface) {
		return mask.Mask{}
	}
	return mask.Of(s.Config().Clusters[cluster])
}

func isChat(name string) bool {
	return name == config.SlackInterface || name == config.MattermostInterface
}

func (s *Service) showPool(caller access.Caller, p *pool.Pool) api.Pool {
	return s.maskFor(caller, p.Cluster, p.Team).Pool(p.View())
}

func (s *Service) showRun(caller access.Caller, r *run.Run) api.Run {
	return s.maskFor(caller, r.Cluster, r.Team).Run(r.View())
}

// show turns a page of records into what a caller may see of them.
func show[R, V any](page api.Page[R], caller access.Caller, one func(access.Caller, *R) V) api.Page[V] {
	shown := api.Page[V]{Items: make([]V, len(page.Items)), Next: page.Next}
	for i := range page.Items {
		shown.Items[i] = one(caller, &page.Items[i])
	}
	return shown
}
