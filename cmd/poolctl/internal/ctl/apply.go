package ctl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"poolkeeper/cmd/poolctl/internal/client"
	"poolkeeper/cmd/poolctl/internal/manifest"
	"poolkeeper/cmd/poolctl/internal/render"
	"poolkeeper/programs/schema"
	"poolkeeper/stacks/api"
)

const (
	maxManifestMiB   = 4
	parallelPreviews = 4
)

// Preview shows what applying the files would do.
func (s *Session) Preview(ctx context.Context, files []string, options Options) error {
	documents, previews, err := s.plan(ctx, files, options)
	if err != nil {
		return err
	}
	var obstacles error
	for i, preview := range previews {
		obstacles = errors.Join(obstacles, locate(documents[i], preview.Obstacles()))
	}
	return s.showPlans(previews, previews, obstacles)
}

// Apply previews every document and then applies exactly those plans, in order
// and at most parallel at a time. After a failure it starts no more. It skips expired pools.
func (s *Session) Apply(ctx context.Context, files []string, parallel int, options Options) error {
	documents, previews, err := s.plan(ctx, files, options)
	if err == nil {
		_, _ = io.WriteString(s.Progress, plans(previews)) // as in Tellf
		err = s.checkApplicable(ctx, documents, previews)
	}
	if err != nil {
		return fmt.Errorf("%w\nnothing was applied", err)
	}
	options.Team = "" // The preview has settled it.
	runs, failures := make([]api.Run, len(documents)), make([]error, len(documents))
	var failed atomic.Bool
	each(documents, parallel, func(i int, d manifest.Document) {
		if render.StaysExpired(previews[i]) {
			return
		}
		if failed.Load() {
			failures[i] = d.Locate(errors.New("not applied, since an earlier document did not succeed"))
			return
		}
		request := client.Request{
			Method: http.MethodPost, Path: client.RunPath(previews[i].ID) + "/apply", Query: options.query(),
		}
		var err error
		if runs[i], err = s.start(ctx, request, options.NoWait); err != nil {
			failed.Store(true)
			failures[i] = d.Locate(err)
		}
	})
	runs = slices.DeleteFunc(runs, func(run api.Run) bool { return run.ID == "" })
	var text strings.Builder
	for _, run := range runs {
		text.WriteString(outcome(run))
	}
	return errors.Join(append(failures, s.show(runs, text.String()))...)
}

// plan reads the files and previews each document. Its error has the mistakes of all of them.
func (s *Session) plan(
	ctx context.Context, files []string, options Options,
) (documents []manifest.Document, previews []api.Run, err error) {
	for _, file := range files {
		name, text, mistakes := s.readFile(file, maxManifestMiB)
		if mistakes == nil {
			var parsed []manifest.Document
			parsed, mistakes = manifest.Parse(name, text)
			documents = append(documents, parsed...)
		}
		err = errors.Join(err, mistakes)
	}
	if err = errors.Join(err, manifest.CheckDistinct(documents)); err != nil {
		return nil, nil, err
	}
	// A wrong address or token is said once, and not for each document.
	if _, err := client.Get[struct{}](ctx, s.Client, "/v1/me"); err != nil {
		return nil, nil, err
	}
	previews, failures := make([]api.Run, len(documents)), make([]error, len(documents))
	each(documents, parallelPreviews, func(i int, d manifest.Document) {
		options := options
		options.DryRun, options.Team = true, cmp.Or(d.Team, options.Team)
		request := client.Request{
			Method: http.MethodPut, Path: Address{d.Cluster, d.Name}.path(), Query: options.query(), Body: d.Spec,
		}
		var err error
		if previews[i], err = s.start(ctx, request, false); err != nil {
			failures[i] = d.Locate(byField(err))
		}
	})
	return documents, previews, errors.Join(failures...)
}

// each calls do for the documents in order, at most limit at a time, and waits.
func each(documents []manifest.Document, limit int, do func(int, manifest.Document)) {
	var group errgroup.Group
	group.SetLimit(limit)
	for i, d := range documents {
		group.Go(func() error { do(i, d); return nil })
	}
	_ = group.Wait() // do keeps its own errors
}

// byField turns a refusal that names fields into problems under the names that a document has.
func byField(err error) error {
	refusal, ok := errors.AsType[*api.Error](err)
	if !ok || len(refusal.Fields) == 0 {
		if errors.Is(err, ErrStillRunning) {
			return errors.New("its preview did not finish") // No change is under way.
		}
		return err
	}
	var problems schema.Problems
	for _, problem := range refusal.Fields {
		field := problem.Field
		if field != "cluster" && field != "team" {
			field = strings.TrimSuffix("spec."+field, ".")
		}
		problems.Addf(render.Line(field), "%s", render.Line(problem.Message))
	}
	return problems
}
