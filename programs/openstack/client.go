package openstack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/containerinfra/v1/clusters"
	"github.com/gophercloud/gophercloud/v2/openstack/containerinfra/v1/nodegroups"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
)

// microversion is the first that has node groups.
const microversion = "1.9"

type client struct {
	login
	cluster string

	mu       sync.Mutex
	keystone *gophercloud.ProviderClient
}

// Connect implements cloud.Cloud.
func (Cloud) Connect(cluster cloud.Cluster, connection *cloud.Connection) (cloud.Client, error) {
	login, err := loginOf(connection)
	if err != nil {
		return nil, err
	}
	keystone, err := openstack.NewClient(login.auth.IdentityEndpoint)
	if err != nil {
		return nil, err
	}
	keystone.HTTPClient = *connection.Client
	keystone.UseTokenLock()
	return &client{login: login, cluster: cluster.ID, keystone: keystone}, nil
}

// magnum signs in if need be, and finds Magnum in a spec's region or else the cluster's.
func (c *client) magnum(ctx context.Context, s spec.Spec) (*gophercloud.ServiceClient, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.keystone.EndpointLocator == nil {
		if err := openstack.Authenticate(ctx, c.keystone, c.auth); err != nil {
			return nil, err
		}
	}
	endpoint := c.endpoint
	endpoint.Region = cmp.Or(spec.Settings[block](s.Block).Region, endpoint.Region)
	endpoint.ApplyDefaults("container-infra")
	address, err := c.keystone.EndpointLocator(endpoint)
	return &gophercloud.ServiceClient{
		ProviderClient: c.keystone, Endpoint: address, Type: endpoint.Type, Microversion: microversion,
	}, err
}

func (c *client) Cluster(ctx context.Context, s spec.Spec) (string, error) {
	magnum, err := c.magnum(ctx, s)
	if err != nil {
		return "", err
	}
	cluster, err := clusters.Get(ctx, magnum, c.cluster).Extract()
	if err != nil || !strings.HasSuffix(cluster.Status, "_IN_PROGRESS") {
		return "", err
	}
	return "the cluster is " + cluster.Status, nil
}

func (c *client) Pool(ctx context.Context, ref cloud.Ref) (*cloud.Status, error) {
	magnum, err := c.magnum(ctx, ref.Spec)
	if err != nil {
		return nil, err
	}
	cluster, uuidOrName, _ := strings.Cut(cmp.Or(ref.ID, c.cluster+"/"+ref.Name), "/")
	group, err := nodegroups.Get(ctx, magnum, cluster, uuidOrName).Extract()
	refusal, _ := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err)
	switch {
	case refusal.Actual == http.StatusNotFound && json.Valid(refusal.Body):
		return nil, nil
	case err != nil || group.Status == "DELETE_COMPLETE":
		return nil, err
	}
	return statusOf(cluster, group), nil
}

func statusOf(cluster string, group *nodegroups.NodeGroup) *cloud.Status {
	status := &cloud.Status{ID: cluster + "/" + group.UUID, State: cloud.AtRest, Target: group.NodeCount}
	switch {
	case group.Status == "DELETE_IN_PROGRESS":
		status.State = cloud.Deleting
	case strings.HasSuffix(group.Status, "_IN_PROGRESS"):
		status.State = cloud.Working
	case strings.HasSuffix(group.Status, "_FAILED"):
		status.State, status.Reason = cloud.Failed, strings.TrimSuffix(group.Status+": "+group.StatusReason, ": ")
	}
	if group.IsDefault {
		status.Undeletable = "Magnum does not delete a cluster's default node groups"
	}
	// Magnum knows a node only by its address.
	for _, address := range group.NodeAddresses {
		if address != "" {
			status.Nodes = append(status.Nodes, spec.Node{Name: address, Addresses: []string{address}})
		}
	}
	switch status.Size = len(status.Nodes); {
	case status.Size > 0:
	case group.NodeCount == 0:
		status.Nodes = []spec.Node{}
	case status.State == cloud.AtRest:
		status.Size = group.NodeCount // Not every driver reports addresses.
	}
	return status
}
