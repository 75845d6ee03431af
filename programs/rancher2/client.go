package rancher2

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
)

type client struct {
	http    *http.Client
	header  http.Header
	baseURL string
	cluster string
}

// Connect implements cloud.Cloud.
func (Cloud) Connect(cluster cloud.Cluster, connection *cloud.Connection) (cloud.Client, error) {
	env := connection.Env
	server, err := url.Parse(env["RANCHER_URL"])
	if err != nil || server.Host == "" {
		return nil, errors.New("the cluster's env needs RANCHER_URL, such as https://rancher.example.com")
	}
	connection.TLS.InsecureSkipVerify = env.Flag("RANCHER_INSECURE")
	if pem := env["RANCHER_CA_CERTS"]; pem != "" {
		if err := connection.Trust("RANCHER_CA_CERTS", []byte(pem)); err != nil {
			return nil, err
		}
	}
	token := cmp.Or(env["RANCHER_TOKEN_KEY"], env["RANCHER_ACCESS_KEY"]+":"+env["RANCHER_SECRET_KEY"])
	// The provider, too, discards any path.
	return client{connection.Client, http.Header{"Authorization": {"Bearer " + token}},
		server.Scheme + "://" + server.Host + "/v3/", cluster.ID}, nil
}

// Cluster never calls the cluster busy: one is "provisioning" for as long as it lacks the pools that it needs.
func (c client) Cluster(ctx context.Context, _ spec.Spec) (string, error) {
	_, err := cloud.Fetch[struct{}](ctx, c.http, http.MethodGet, c.baseURL+"clusters/"+c.cluster, c.header)
	return "", err
}

func (c client) Pool(ctx context.Context, ref cloud.Ref) (*cloud.Status, error) {
	pool, err := c.find(ctx, ref)
	if pool == nil || pool.State == "removed" {
		return nil, err
	}
	nodes, err := list[node](ctx, c, "nodes", url.Values{"nodePoolId": {pool.ID}})
	if err != nil {
		return nil, err
	}
	return pool.status(nodes), nil
}

// Unreported implements cloud.Inspector.
func (c client) Unreported(ctx context.Context, id string) (names []string, _ error) {
	pool, err := c.find(ctx, cloud.Ref{ID: id})
	if pool == nil {
		return nil, err
	}
	if len(pool.NodeLabels) > 0 {
		names = append(names, "nodeLabels")
	}
	if len(pool.NodeAnnotations) > 0 {
		names = append(names, "nodeAnnotations")
	}
	return names, nil
}

// find returns nil if there is no such pool.
func (c client) find(ctx context.Context, ref cloud.Ref) (*poolObject, error) {
	if ref.ID != "" {
		pool, err := cloud.Fetch[*poolObject](ctx, c.http, http.MethodGet,
			c.baseURL+"nodePools/"+url.PathEscape(ref.ID), c.header)
		if cloud.IsNotFound(err) {
			return nil, nil
		}
		return pool, err
	}
	pools, err := list[poolObject](ctx, c, "nodePools", url.Values{"clusterId": {c.cluster}, "name": {ref.Name}})
	if len(pools) > 0 {
		return &pools[0], nil
	}
	if err == nil {
		// A list is also empty for a token that has lost its rights.
		_, err = c.Cluster(ctx, ref.Spec)
	}
	return nil, err
}

type collection[T any] struct {
	Data       []T `json:"data"`
	Pagination struct {
		Next string `json:"next"`
	} `json:"pagination"`
}

// list reads every page of a collection. It takes only the query of a link, so the token goes to no other server.
func list[T any](ctx context.Context, c client, name string, filter url.Values) (items []T, _ error) {
	for query := filter.Encode(); query != ""; {
		page, err := cloud.Fetch[collection[T]](ctx, c.http, http.MethodGet, c.baseURL+name+"?"+query, c.header)
		if err != nil {
			return nil, err
		}
		next, err := url.Parse(page.Pagination.Next)
		if err != nil {
			return nil, err
		}
		items, query = append(items, page.Data...), next.RawQuery
	}
	return items, nil
}
