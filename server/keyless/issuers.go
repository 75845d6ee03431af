package keyless

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"poolkeeper/stacks/api"
)

const (
	fetchTimeout = 10 * time.Second
	// keyLife bounds how long a key that its issuer has withdrawn is still trusted.
	keyLife = time.Hour
)

// issuers holds each issuer's keys, fetched on first use so that the service starts without them.
type issuers struct {
	known     sync.Map // URL to *issuer
	discovery singleflight.Group
}

type issuer struct {
	client *http.Client
	// Only the goroutine inside discovery touches these.
	verifier *oidc.IDTokenVerifier
	staleAt  time.Time
}

// verify checks the signature and times of a token whose issuer is in the config.
func (all *issuers) verify(ctx context.Context, token Token) (job claims, err error) {
	verifier, err, _ := all.discovery.Do(token.issuer, func() (any, error) { return all.verifierOf(token.issuer) })
	if err != nil {
		return job, fmt.Errorf("discover the pipeline issuer %s: %w", token.issuer, err)
	}
	verified, err := verifier.(*oidc.IDTokenVerifier).Verify(ctx, token.raw)
	if expired, ok := errors.AsType[*oidc.TokenExpiredError](err); ok {
		return job, api.Errorf(api.Unauthenticated, "the job's token expired at %s",
			expired.Expiry.UTC().Format(time.RFC3339))
	}
	if err != nil || verified.Claims(&job) != nil {
		// The library's error may quote what the issuer answered, which an unauthenticated client must not see.
		return job, api.Errorf(api.Unauthenticated, "the job's token could not be verified with the keys of %s", token.issuer)
	}
	return job, nil
}

func (all *issuers) verifierOf(url string) (*oidc.IDTokenVerifier, error) {
	entry, ok := all.known.Load(url)
	if !ok {
		entry = &issuer{client: &http.Client{Timeout: fetchTimeout, Transport: rateLimitedTransport{rate.NewLimiter(1, 5)}}}
		all.known.Store(url, entry)
	}
	i := entry.(*issuer)
	if time.Now().Before(i.staleAt) {
		return i.verifier, nil
	}
	// Not a request's context: others may be waiting for the same answer.
	provider, err := oidc.NewProvider(oidc.ClientContext(context.Background(), i.client), url)
	if err != nil {
		return nil, err
	}
	// Each rule has an audience of its own.
	i.verifier = provider.Verifier(&oidc.Config{SkipClientIDCheck: true, SupportedSigningAlgs: []string{oidc.RS256}})
	i.staleAt = time.Now().Add(keyLife)
	return i.verifier, nil
}

// rateLimitedTransport spaces out requests to an issuer, since every bad signature has its keys fetched again.
type rateLimitedTransport struct{ *rate.Limiter }

func (p rateLimitedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := p.Wait(r.Context()); err != nil {
		return nil, err
	}
	return http.DefaultTransport.RoundTrip(r)
}
