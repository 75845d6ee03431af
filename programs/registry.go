// Package programs turns a spec into an inline Pulumi program, and the
// program's outputs back into a spec. What is particular to one cloud is in
// that cloud's package.
package programs

import (
	"maps"
	"slices"
	"sync"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/gcp"
	"poolkeeper/programs/openstack"
	"poolkeeper/programs/rancher2"
	"poolkeeper/programs/scaleway"
	"poolkeeper/programs/upcloud"
)

var clouds = []cloud.Cloud{
	gcp.Cloud{},
	openstack.Cloud{},
	rancher2.Cloud{},
	scaleway.Cloud{},
	upcloud.Cloud{},
}

var registry = sync.OnceValue(func() map[string]*Provider {
	providers := map[string]*Provider{}
	for _, c := range clouds {
		provider := newProvider(c)
		providers[provider.Name] = provider
	}
	for _, provider := range providers {
		for name := range providers {
			if name != provider.Name {
				provider.Refused[name] = "this cluster runs on " + provider.Name +
					", whose settings go under " + provider.Name
			}
		}
	}
	return providers
})

// Names lists the providers in order.
func Names() []string { return slices.Sorted(maps.Keys(registry())) }

// For returns the provider of that name, or nil.
func For(name string) *Provider { return registry()[name] }
