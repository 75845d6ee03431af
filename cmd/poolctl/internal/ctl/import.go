package ctl

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"poolkeeper/cmd/poolctl/internal/client"
	"poolkeeper/cmd/poolctl/internal/manifest"
	"poolkeeper/cmd/poolctl/internal/render"
	"poolkeeper/cmd/poolctl/internal/statefile"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/words"
)

const maxStateMiB = 256

func importRequest(pool Address, id string, options Options) client.Request {
	body := spec.MustJSON(api.Import{ID: id})
	return client.Request{Method: http.MethodPost, Path: pool.path() + "/import", Query: options.query(), Body: body}
}

// Import adopts one pool by its cloud's ID, and shows the document that describes it.
func (s *Session) Import(ctx context.Context, pool Address, id string, options Options) error {
	run, err := s.start(ctx, importRequest(pool, id, options), false)
	if err != nil {
		return err
	}
	text, err := manifest.YAML(words.DocumentFor(run, run.Spec))
	if err != nil {
		return err
	}
	return s.show(run, string(text))
}

// adoption is what came of one pool of a state.
type adoption struct {
	Address string `json:"address"`
	ID      string `json:"id"`
	Pool    string `json:"pool,omitempty"`
	Result  string `json:"result"`
	// Release is set only once poolkeeper has the pool.
	Release string `json:"release,omitempty"`
	Error   string `json:"error,omitempty"`
}

// ImportState adopts every pool of a Terraform or Pulumi state that it can. Its
// text is a shell script that releases those from the other tool.
func (s *Session) ImportState(ctx context.Context, file string, options Options) error {
	name, text, err := s.readFile(file, maxStateMiB)
	if err != nil {
		return err
	}
	found, err := statefile.Parse(text)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	clusters, err := client.List[api.Cluster](ctx, s.Client, "/v1/clusters", nil)
	if err != nil {
		return err
	}
	managed, err := s.Pools(ctx, Filter{})
	if err != nil {
		return err
	}
	adoptions := make([]adoption, len(found))
	var failures []error
	for i, pool := range found {
		a := &adoptions[i]
		*a = adoption{Address: pool.Address, ID: pool.ID}
		if err := s.adopt(ctx, a, pool, clusters, managed, options); err != nil {
			a.Result, a.Error = "not imported", err.Error()
			failures = append(failures, fmt.Errorf("%s: %w", render.Line(pool.Address), err))
		} else if !options.DryRun {
			a.Release = pool.Release
		}
	}
	return errors.Join(append(failures, s.show(adoptions, releaseScript(adoptions)))...)
}

func (s *Session) adopt(
	ctx context.Context, a *adoption, pool statefile.Pool, clusters []api.Cluster, managed []api.Pool, options Options,
) error {
	i := slices.IndexFunc(clusters,
		func(c api.Cluster) bool { return c.Provider == pool.Provider && c.ID == pool.ClusterID })
	if i < 0 {
		return fmt.Errorf("no %s cluster that you can see has the ID %q", pool.Provider, pool.ClusterID)
	}
	address := Address{clusters[i].Name, pool.Name()}
	sameID := func(g api.Generation) bool { return g.ID == pool.ID }
	for _, m := range managed {
		if m.Cluster == address.Cluster && slices.ContainsFunc(m.Generations, sameID) {
			a.Pool, a.Result = Address{m.Cluster, m.Name}.String(), "already imported"
			return nil
		}
	}
	if err := spec.CheckName("", address.Name); err != nil {
		return fmt.Errorf("%w. Choose one: poolctl import %s/NAME %q", err, address.Cluster, pool.ID)
	}
	a.Pool, a.Result = address.String(), "imported"
	if options.DryRun {
		a.Result = "can be imported"
	}
	_, err := s.start(ctx, importRequest(address, pool.ID, options), false)
	return err
}

func releaseScript(adoptions []adoption) string {
	var summary, commands string
	for _, a := range adoptions {
		line := "# " + a.Address + ": " + a.Result
		if a.Error == "" {
			line += " as " + a.Pool
		}
		summary += render.Line(line) + "\n"
		if a.Release != "" {
			commands += render.Line(a.Release) + "\n"
		}
	}
	if commands == "" {
		return summary
	}
	return summary + "\n# Remove these pools from their old code and, before its next apply, from its state:\n" + commands
}
