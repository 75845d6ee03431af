package upcloud

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"strings"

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
	authorization := "Bearer " + env["UPCLOUD_TOKEN"]
	if env["UPCLOUD_TOKEN"] == "" {
		if env["UPCLOUD_USERNAME"] == "" {
			return nil, errors.New("the cluster's env has neither UPCLOUD_TOKEN nor UPCLOUD_USERNAME")
		}
		login := env["UPCLOUD_USERNAME"] + ":" + env["UPCLOUD_PASSWORD"]
		authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(login))
	}
	baseURL := cmp.Or(env["UPCLOUD_DEBUG_API_BASE_URL"], "https://api.upcloud.com") + "/1.3/kubernetes/"
	return client{connection.Client, http.Header{"Authorization": {authorization}}, baseURL, cluster.ID}, nil
}

func (c client) Cluster(ctx context.Context, _ spec.Spec) (string, error) {
	_, err := cloud.Fetch[struct{}](ctx, c.http, http.MethodGet, c.baseURL+c.cluster, c.header)
	return "", err
}

// groupDetails is a node group as the API gives it.
type groupDetails struct {
	Count int    `json:"count"`
	State string `json:"state"`
	Nodes []struct {
		UUID  string `json:"uuid"`
		Name  string `json:"name"`
		State string `json:"state"`
	} `json:"nodes"`
}

func (c client) Pool(ctx context.Context, ref cloud.Ref) (*cloud.Status, error) {
	id := cmp.Or(ref.ID, c.cluster+"/"+ref.Name)
	cluster, name, _ := strings.Cut(id, "/")
	address := c.baseURL + url.PathEscape(cluster) + "/node-groups/" + url.PathEscape(name)
	group, err := cloud.Fetch[groupDetails](ctx, c.http, http.MethodGet, address, c.header)
	if cloud.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return group.status(id), nil
}

// states leaves out those in which UpCloud is working, or does not know.
var states = map[string]cloud.State{"running": cloud.AtRest, "terminating": cloud.Deleting, "failed": cloud.Failed}

func (g groupDetails) status(id string) *cloud.Status {
	status := &cloud.Status{
		ID: id, State: cmp.Or(states[g.State], cloud.Working), Target: g.Count, Nodes: []spec.Node{},
	}
	failedNode := ""
	for _, node := range g.Nodes {
		if node.UUID != "" { // A group has no ID of its own.
			status.Identity = append(status.Identity, node.UUID)
		}
		switch node.State {
		case "failed":
			failedNode = node.Name
		case "pending":
		default:
			status.Nodes = append(status.Nodes, spec.Node{Name: node.Name, ID: node.UUID, Status: node.State})
		}
	}
	// The API gives no reason beyond these states.
	if status.Size = len(status.Nodes); status.Degraded() && failedNode != "" {
		status.State, status.Reason = cloud.Failed, "the state of node "+failedNode+" is failed"
	} else if status.State == cloud.Failed {
		status.Reason = "its state is failed"
	}
	return status
}
