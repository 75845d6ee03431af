// Package statefile finds node pools in the output of terraform show -json and pulumi stack export.
package statefile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Pool is a node pool that another tool manages.
type Pool struct {
	// Address is its Terraform address or Pulumi URN.
	Address                            string
	Provider, ClusterID, ID, CloudName string
	// Release is the shell command that makes the tool forget the pool without deleting it.
	Release string
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// Name is the cloud's name of the pool, in the letters that poolkeeper's names have.
func (p Pool) Name() string {
	return strings.Trim(notInName.ReplaceAllString(strings.ToLower(p.CloudName), "-"), "-")
}

type module struct {
	Resources []struct {
		Address    string          `json:"address"`
		Mode       string          `json:"mode"`
		Type       string          `json:"type"`
		DeposedKey string          `json:"deposed_key"`
		Values     json.RawMessage `json:"values"`
	} `json:"resources"`
	Children []module `json:"child_modules"`
}

type deployment struct {
	Resources []struct {
		URN      string          `json:"urn"`
		Type     string          `json:"type"`
		ID       string          `json:"id"`
		Outputs  json.RawMessage `json:"outputs"`
		Protect  bool            `json:"protect"`
		External bool            `json:"external"`
		Delete   bool            `json:"delete"`
	} `json:"resources"`
}

// resource is something that either tool owns.
type resource struct {
	address, typ, id, release string
	attributes                json.RawMessage
}

const advice = "expected the output of terraform show -json (without a plan file) or pulumi stack export"

// Parse lists the pools that a state owns, leaving out those that it only reads or is about to delete.
func Parse(text []byte) ([]Pool, error) {
	// PowerShell's > writes UTF-16.
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", advice, err)
	}
	var state struct {
		FormatVersion json.RawMessage `json:"format_version"`
		PlannedValues json.RawMessage `json:"planned_values"`
		Values        struct {
			Root module `json:"root_module"`
		} `json:"values"`
		Deployment *deployment `json:"deployment"`
	}
	switch err := json.Unmarshal(text, &state); {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", advice, err)
	case state.Deployment != nil:
		return poolsAmong(state.Deployment.owned())
	case state.FormatVersion != nil && state.PlannedValues == nil:
		return poolsAmong(state.Values.Root.owned())
	}
	return nil, errors.New(advice)
}

func (m module) owned() (resources []resource) {
	for _, r := range m.Resources {
		if r.Mode != "data" && r.DeposedKey == "" {
			resources = append(resources, resource{r.Address, r.Type, "", "terraform state rm " + quote(r.Address), r.Values})
		}
	}
	for _, child := range m.Children {
		resources = append(resources, child.owned()...)
	}
	return resources
}

func (d deployment) owned() (resources []resource) {
	for _, r := range d.Resources {
		release := "pulumi state delete "
		if r.Protect {
			release += "--force "
		}
		if !r.External && !r.Delete {
			resources = append(resources, resource{r.URN, r.Type, r.ID, release + quote(r.URN), r.Outputs})
		}
	}
	return resources
}

func poolsAmong(resources []resource) (pools []Pool, err error) {
	for _, r := range resources {
		i := slices.IndexFunc(kinds, func(k kind) bool { return slices.Contains(k.types, r.typ) })
		if i < 0 {
			continue
		}
		var a attributes
		if err := json.Unmarshal(r.attributes, &a); err != nil {
			return nil, fmt.Errorf("%s: its ID, name and cluster must be plain text, not secrets: %w", r.address, err)
		}
		if a.ID = cmp.Or(r.id, a.ID); a.ID == "" || r.address == "" {
			return nil, fmt.Errorf("a %s has no ID or no address: %s", r.typ, advice)
		}
		pools = append(pools, Pool{r.address, kinds[i].provider, kinds[i].cluster(a), a.ID, a.Name, r.release})
	}
	if len(pools) == 0 {
		return nil, errors.New("this state has no node pool of a type that poolkeeper manages")
	}
	return pools, nil
}

// quote makes text one word for a POSIX shell.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
