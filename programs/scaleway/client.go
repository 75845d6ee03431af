package scaleway

import (
	"cmp"
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"

	k8s "github.com/scaleway/scaleway-sdk-go/api/k8s/v1"
	"github.com/scaleway/scaleway-sdk-go/scw"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
)

// pageSize is the most that the API puts on a page.
const pageSize = 100

type client struct {
	api     *k8s.API
	cluster cloud.Cluster
}

// Connect implements cloud.Cloud.
func (Cloud) Connect(cluster cloud.Cluster, connection *cloud.Connection) (cloud.Client, error) {
	profile, err := profileOf(connection.Env)
	if err != nil {
		return nil, err
	}
	insecureInFile := profile.Insecure != nil && *profile.Insecure
	connection.TLS.InsecureSkipVerify = connection.Env.Flag("SCW_INSECURE") || insecureInFile
	profile.Insecure = nil
	sdk, err := scw.NewClient(scw.WithProfile(profile), scw.WithHTTPClient(connection.Client),
		scw.WithDefaultPageSize(pageSize))
	if err != nil {
		return nil, err
	}
	return client{k8s.NewAPI(sdk), cluster}, nil
}

// profileOf lays the variables over the config file, as the SDK would with the process's own.
func profileOf(env cloud.Env) (*scw.Profile, error) {
	file := env["SCW_CONFIG_PATH"]
	if folder := env["XDG_CONFIG_HOME"]; folder != "" {
		file = cmp.Or(file, filepath.Join(folder, "scw", "config.yaml"))
	} else if home := env["HOME"]; home != "" {
		file = cmp.Or(file, filepath.Join(home, ".config", "scw", "config.yaml"))
	}
	config, err := scw.LoadConfigFromPath(file)
	if _, absent := errors.AsType[*scw.ConfigFileNotFoundError](err); absent {
		config = &scw.Config{}
	} else if err != nil {
		// The parser's error may quote the file, and so its keys.
		return nil, errors.New("the Scaleway config file cannot be read")
	}
	profile := &config.Profile
	if name := cmp.Or(env["SCW_PROFILE"], valueOf(config.ActiveProfile)); name != "" {
		if profile, err = config.GetProfile(name); err != nil {
			return nil, err
		}
	}
	variable := func(names ...string) *string {
		if value := env.First(names...); value != "" {
			return &value
		}
		return nil
	}
	return scw.MergeProfiles(profile, &scw.Profile{
		AccessKey: variable("SCW_ACCESS_KEY", "SCALEWAY_ACCESS_KEY"),
		SecretKey: variable("SCW_SECRET_KEY", "SCW_TOKEN", "SCALEWAY_TOKEN"),
		APIURL:    variable("SCW_API_URL"),
	}), nil
}

func valueOf(text *string) string { return *cmp.Or(text, new("")) }

// split takes an ID of the form {region}/{uuid} apart.
func split(id string) (scw.Region, string) { return scw.Region(path.Dir(id)), path.Base(id) }

func (c client) Cluster(ctx context.Context, _ spec.Spec) (string, error) {
	region, id := split(c.cluster.ID)
	cluster, err := c.api.GetCluster(&k8s.GetClusterRequest{Region: region, ClusterID: id}, scw.WithContext(ctx))
	if err != nil || cluster.Status != k8s.ClusterStatusUpdating {
		return "", err
	}
	return "the cluster is upgrading", nil
}

func (c client) Pool(ctx context.Context, ref cloud.Ref) (*cloud.Status, error) {
	pool, err := c.find(ctx, ref)
	if pool == nil || pool.Status == k8s.PoolStatusDeleted {
		return nil, err
	}
	request := &k8s.ListNodesRequest{Region: pool.Region, ClusterID: pool.ClusterID, PoolID: &pool.ID}
	nodes, err := c.api.ListNodes(request, scw.WithContext(ctx), scw.WithAllPages())
	if err != nil {
		return nil, err
	}
	return statusOf(pool, nodes.Nodes), nil
}

// find returns nil if there is no such pool.
func (c client) find(ctx context.Context, ref cloud.Ref) (*k8s.Pool, error) {
	if ref.ID != "" {
		region, id := split(ref.ID)
		pool, err := c.api.GetPool(&k8s.GetPoolRequest{Region: region, PoolID: id}, scw.WithContext(ctx))
		if _, gone := errors.AsType[*scw.ResourceNotFoundError](err); gone {
			return nil, nil
		}
		return pool, err
	}
	region, id := split(c.cluster.ID)
	// The filter matches any part of a name.
	list, err := c.api.ListPools(&k8s.ListPoolsRequest{Region: region, ClusterID: id, Name: &ref.Name},
		scw.WithContext(ctx), scw.WithAllPages())
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(list.Pools, func(pool *k8s.Pool) bool { return pool.Name == ref.Name }); i >= 0 {
		return list.Pools[i], nil
	}
	return nil, nil
}
