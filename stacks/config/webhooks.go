package config

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
)

// Webhook is an endpoint that is told what happens.
type Webhook struct {
	Name string `json:"name"`
	// URL may hold a credential, so it is never logged or stored.
	URL    string `json:"url"`
	Secret string `json:"secret"`
	// OldSecret signs too, while the receiver moves to Secret.
	OldSecret string `json:"oldSecret,omitempty"`
	// An empty filter lets everything through.
	Events   []string `json:"events,omitempty" enum:"run.finished,run.paused,approval.needed,drift.found,pool.expiring,pool.degraded,pool.recovered"`
	Clusters []string `json:"clusters,omitempty"`
	Teams    []string `json:"teams,omitempty"`
}

// Wants reports whether the endpoint is to hear of an event about a team's pool on a cluster.
func (w Webhook) Wants(event, team, cluster string) bool {
	passes := func(filter []string, value string) bool { return len(filter) == 0 || slices.Contains(filter, value) }
	return passes(w.Events, event) && passes(w.Teams, team) && passes(w.Clusters, cluster)
}

func (s Source) completeWebhooks(c *Config) (problems schema.Problems) {
	names := map[string]bool{}
	for i := range c.Webhooks {
		hook, at := &c.Webhooks[i], fmt.Sprintf("webhooks[%d]", i)
		problems.AddUnder(at, claimName(names, hook.Name))
		problems.AddUnder(at, s.completeWebhook(c, hook).Err())
	}
	return problems
}

func (s Source) completeWebhook(c *Config, hook *Webhook) (problems schema.Problems) {
	hook.URL = s.expand(&problems, "url", hook.URL)
	hook.Secret = s.expand(&problems, "secret", hook.Secret)
	hook.OldSecret = s.expand(&problems, "oldSecret", hook.OldSecret)
	if len(problems) > 0 {
		return problems
	}
	if u, err := url.Parse(hook.URL); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		problems.Addf("url", "expected an https or http URL")
	}
	checkSigningSecret(&problems, "secret", hook.Secret)
	if hook.OldSecret != "" {
		checkSigningSecret(&problems, "oldSecret", hook.OldSecret)
	}
	for i, name := range hook.Clusters {
		if c.Clusters[name] == nil {
			problems.Addf(fmt.Sprintf("clusters[%d]", i), "there is no cluster %.60q%s",
				name, schema.Suggest(name, c.ClusterNames()))
		}
	}
	for i, name := range hook.Teams {
		problems.AddUnder(fmt.Sprintf("teams[%d]", i), spec.CheckName("", name))
	}
	return problems
}

func checkSigningSecret(problems *schema.Problems, field, secret string) {
	encoded, prefixed := strings.CutPrefix(secret, "whsec_")
	if key, err := base64.StdEncoding.DecodeString(encoded); !prefixed || err != nil || len(key) < 24 || len(key) > 64 {
		problems.Addf(field,
			`expected whsec_ and 24 to 64 bytes in base64: make one with echo "whsec_$(openssl rand -base64 32)"`)
	}
}
