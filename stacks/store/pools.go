package store

import (
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/config"
	"poolkeeper/stacks/pool"
)

// Pool returns a pool's record.
func (q Queries) Pool(cluster, name string) (*pool.Pool, error) {
	return one[pool.Pool](q, `SELECT doc FROM pools WHERE cluster = $1 AND name = $2`, cluster, name)
}

// NameInUse reports whether a record other than that pool's claims a name in the cluster's cloud.
func (q Queries) NameInUse(cluster, cloudName, except string) (used bool, err error) {
	err = scalars(q, []any{&used}, `SELECT TRUE FROM pools WHERE cluster = $1 AND cloud_name = $2 AND name <> $3
		UNION ALL SELECT TRUE FROM pools WHERE cluster = $1 AND next_name = $2 AND name <> $3`, cluster, cloudName, except)
	return used, err
}

// PoolFilter narrows a list of pools. Empty fields match everything.
type PoolFilter struct {
	Cluster, Name, Team, Status string
	// Search holds words, each of which must be part of the pool's name, cluster, team or machine type.
	Search  string
	Drifted bool
	Paging
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

func (want PoolFilter) filter(grants []access.Grant) (f filter) {
	f.visible(grants)
	f.equal("cluster", want.Cluster)
	f.equal("name", want.Name)
	f.equal("team", want.Team)
	f.equal("status", want.Status)
	if want.Drifted {
		f.where("drifted")
	}
	for word := range strings.FieldsSeq(strings.ToLower(want.Search)) {
		f.where(`LOWER(cluster || '/' || name || ' ' || team || ' ' || machine_type) LIKE ` +
			f.arg("%"+likeEscaper.Replace(word)+"%") + ` ESCAPE '\'`)
	}
	return f
}

// Pools lists the pools that the grants cover, by cluster and name.
func (q Queries) Pools(grants []access.Grant, want PoolFilter) (api.Page[pool.Pool], error) {
	f := want.filter(grants)
	if cluster, name, ok := strings.Cut(want.After, "/"); ok {
		f.where("(cluster, name) > (" + f.arg(cluster) + ", " + f.arg(name) + ")")
	} else if want.After != "" {
		return api.Page[pool.Pool]{}, errCursor
	}
	return page[pool.Pool](q, "pools", "cluster || '/' || name", "cluster, name", f, want.Limit)
}

// PoolsDue lists the pools that have a timer due.
func (q Queries) PoolsDue(now time.Time) ([]pool.Pool, error) {
	return all[pool.Pool](q, `SELECT doc FROM pools WHERE due <= $1`, millis(now))
}

// CheckHomes refuses a config that removes or repoints a cluster that still has pools.
func (q Queries) CheckHomes(c *config.Config) error {
	var stranded []error
	err := each(q, func(rows *sql.Rows) error {
		var name, home string
		err := rows.Scan(&name, &home)
		if cluster := c.Clusters[name]; cluster == nil || pool.HomeOf(cluster) != home {
			stranded = append(stranded,
				fmt.Errorf("cluster %q still has pools in %s: put it back, and delete or abandon them first", name, home))
		}
		return err
	}, `SELECT DISTINCT cluster, home FROM pools ORDER BY cluster`)
	if err != nil {
		return err
	}
	return errors.Join(stranded...)
}

// PoolsAfter returns a batch of a cluster's pools, by name.
func (q Queries) PoolsAfter(cluster, name string, limit int) ([]pool.Pool, error) {
	return all[pool.Pool](q, `SELECT doc FROM pools WHERE cluster = $1 AND name > $2 ORDER BY name LIMIT $3`,
		cluster, name, limit)
}

// SavePool inserts or replaces a pool's record.
func (tx *Tx) SavePool(p *pool.Pool) error {
	claimed := func(g *pool.Generation) any {
		if !g.MayExist() {
			return nil
		}
		return nullable(g.CloudName)
	}
	view, currentSize := p.View(), 0
	if view.Outputs != nil {
		currentSize = view.Outputs.CurrentSize
	}
	return tx.exec(`INSERT INTO pools
		(cluster, name, team, status, home, cloud_name, nodes, due, doc, machine_type, current_size, drifted, next_name, figures)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)
		ON CONFLICT (cluster, name) DO UPDATE SET team = $3, status = $4, cloud_name = $6, nodes = $7, due = $8, doc = $9,
			machine_type = $10, current_size = $11, drifted = $12, next_name = $13, figures = $14`,
		p.Cluster, p.Name, p.Team, string(view.Status), p.Home, claimed(p.Current), p.Nodes, millis(p.NextDue()), encode(p),
		p.LastSpec().MachineType, currentSize, len(p.Drift) > 0, claimed(p.Next), encode(figuresOf(&view)))
}

// SetExpired remembers that a pool expired. nil forgets it.
func (tx *Tx) SetExpired(cluster, name string, expired *pool.Expired) error {
	if expired == nil {
		return tx.exec(`DELETE FROM expired WHERE cluster = $1 AND name = $2`, cluster, name)
	}
	return tx.exec(`INSERT INTO expired (cluster, name, doc) VALUES ($1, $2, $3)
		ON CONFLICT (cluster, name) DO UPDATE SET doc = $3`, cluster, name, encode(expired))
}

// DeletePool removes a pool's record and its revisions. Its runs stay.
func (tx *Tx) DeletePool(cluster, name string) error {
	return tx.exec(`DELETE FROM pools WHERE cluster = $1 AND name = $2`, cluster, name)
}

// AddRevision records a spec as applied.
func (tx *Tx) AddRevision(cluster, name string, r api.Revision) error {
	return tx.exec(`INSERT INTO revisions (cluster, pool, revision, doc) VALUES ($1, $2, $3, $4)`,
		cluster, name, r.Revision, encode(r))
}

// Revision returns one revision of a pool.
func (q Queries) Revision(cluster, name string, revision int) (*api.Revision, error) {
	return one[api.Revision](q, `SELECT doc FROM revisions WHERE cluster = $1 AND pool = $2 AND revision = $3`,
		cluster, name, revision)
}

// Revisions lists a pool's revisions, newest first.
func (q Queries) Revisions(cluster, name string, paging Paging) (api.Page[api.Revision], error) {
	var f filter
	f.equal("cluster", cluster)
	f.equal("pool", name)
	if err := f.below("revision", paging.After); err != nil {
		return api.Page[api.Revision]{}, err
	}
	return page[api.Revision](q, "revisions", "revision", "revision DESC", f, paging.Limit)
}
