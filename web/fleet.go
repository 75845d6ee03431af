package web

import (
	"math"
	"strings"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/store"
)

// pricedPool is a pool with what its current nodes cost a month, where that is known.
type pricedPool struct {
	api.Pool
	Cost *float64
}

func (v *visit) priced(pool api.Pool) pricedPool {
	if pool.Spec != nil && pool.Outputs != nil {
		if price, ok := v.service.Price(pool.Cluster, pool.Spec.MachineType); ok {
			return pricedPool{pool, new(price * float64(pool.Outputs.CurrentSize))}
		}
	}
	return pricedPool{Pool: pool}
}

type fleetPage struct {
	Pools    []pricedPool
	Next     string
	Figures  stacks.Figures
	Clusters []api.Cluster
	Filtered bool
}

func (v *visit) fleet() error {
	filter := store.PoolFilter{
		Search: v.param("search"), Cluster: v.name("cluster"), Team: v.name("team"), Status: v.param("status"),
		Drifted: v.param("drifted") != "",
	}
	page := fleetPage{Filtered: filter != store.PoolFilter{}}
	filter.Paging = v.paging()
	pools, err := v.service.Pools(v.session.Caller, filter)
	if err != nil {
		return err
	}
	for _, pool := range pools.Items {
		page.Pools = append(page.Pools, v.priced(pool))
	}
	page.Next = pools.Next
	if page.Figures, err = v.service.Figures(v.session.Caller, filter); err != nil {
		return err
	}
	if page.Clusters, err = v.visibleClusters(); err != nil {
		return err
	}
	return v.show("fleet", "Fleet", page, nil)
}

func (v *visit) visibleClusters() ([]api.Cluster, error) {
	clusters, err := v.service.Clusters(v.session.Caller, store.Paging{Limit: math.MaxInt})
	return clusters.Items, err
}

func (v *visit) clusters() error { return v.showClusters(nil) }

func (v *visit) showClusters(failure error) error {
	clusters, err := v.visibleClusters()
	if err != nil {
		return err
	}
	return v.show("clusters", "Clusters", clusters, failure)
}

func (v *visit) freeze() error {
	body := spec.MustJSON(api.FreezeRequest{Reason: strings.TrimSpace(v.param("reason"))})
	if err := v.service.Freeze(v.r.Context(), v.session.Caller, v.r.PathValue("cluster"), body); err != nil {
		return v.showClusters(err)
	}
	return v.redirect("/clusters")
}

func (v *visit) thaw() error {
	if err := v.service.Thaw(v.r.Context(), v.session.Caller, v.r.PathValue("cluster")); err != nil {
		return v.showClusters(err)
	}
	return v.redirect("/clusters")
}
