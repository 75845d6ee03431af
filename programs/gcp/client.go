package gcp

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"strings"

	"golang.org/x/oauth2"
	gke "google.golang.org/api/container/v1"
	"google.golang.org/api/option"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
)

// apiVersion ends the endpoints that the provider is given. The SDK adds its own.
var apiVersion = regexp.MustCompile(`v1(beta1)?/$`)

type client struct {
	clusters *gke.ProjectsLocationsClustersService
	compute  compute
	cluster  cloud.Cluster
}

// Connect implements cloud.Cloud.
func (Cloud) Connect(cluster cloud.Cluster, connection *cloud.Connection) (cloud.Client, error) {
	tokens, err := Tokens(connection)
	if err != nil {
		return nil, err
	}
	env, transport := connection.Env, connection.Transport
	if project := env["GOOGLE_BILLING_PROJECT"]; project != "" && env.Flag("USER_PROJECT_OVERRIDE") {
		transport = quotaProjectTransport{project, transport}
	}
	signedIn := &http.Client{Transport: &oauth2.Transport{Source: tokens, Base: transport}, Timeout: connection.Timeout}
	endpoint := cmp.Or(env["GOOGLE_CONTAINER_CUSTOM_ENDPOINT"], "https://container.googleapis.com/")
	endpoint = apiVersion.ReplaceAllString(endpoint, "")
	sdk, err := gke.NewService(context.Background(), option.WithHTTPClient(signedIn), option.WithEndpoint(endpoint))
	if err != nil {
		return nil, err
	}
	computeURL := cmp.Or(env["GOOGLE_COMPUTE_CUSTOM_ENDPOINT"], "https://compute.googleapis.com/compute/v1/")
	return client{sdk.Projects.Locations.Clusters, compute{signedIn, computeURL}, cluster}, nil
}

// quotaProjectTransport has requests counted against a project's quota.
type quotaProjectTransport struct {
	project string
	next    http.RoundTripper
}

func (b quotaProjectTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("X-Goog-User-Project", b.project)
	return b.next.RoundTrip(r)
}

// busyClusters say what a cluster in each of these statuses is doing. GKE has one word for any change.
var busyClusters = map[string]string{
	"PROVISIONING": "the cluster is being created", "RECONCILING": "the cluster is upgrading or being changed",
}

func (c client) Cluster(ctx context.Context, _ spec.Spec) (string, error) {
	cluster, err := c.clusters.Get(c.cluster.ID).Fields("status").Context(ctx).Do()
	if err != nil {
		return "", err
	}
	return busyClusters[cluster.Status], nil
}

func (c client) Pool(ctx context.Context, ref cloud.Ref) (*cloud.Status, error) {
	id := c.fullID(cmp.Or(ref.ID, c.cluster.ID+"/nodePools/"+ref.Name))
	pool, err := c.clusters.NodePools.Get(id).Context(ctx).Do()
	if isNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	groups, err := c.compute.groups(ctx, pool.InstanceGroupUrls)
	if err != nil {
		return nil, err
	}
	return statusOf(id, pool, groups), nil
}

// fullID spells out the forms [{project}/]{location}/{cluster}/{name}.
func (c client) fullID(id string) string {
	parts := strings.Split(id, "/")
	if len(parts) == 3 {
		parts = append([]string{addressOf(c.cluster).project}, parts...)
	}
	if len(parts) != 4 {
		return id
	}
	return "projects/" + parts[0] + "/locations/" + parts[1] + "/clusters/" + parts[2] + "/nodePools/" + parts[3]
}
