// Package keyless signs CI jobs in with the OIDC tokens that GitHub Actions and
// GitLab give them, so that a pipeline holds no secret.
package keyless

import (
	"context"
	"reflect"
	"slices"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"poolkeeper/stacks"
	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/config"
)

const (
	interfaceName = "pipeline"
	// No token's name has a colon, and no rule's name has brackets.
	namePrefix = "pipeline:"
	unmatched  = namePrefix + "(no rule)"
)

// Authenticator turns a job's token into a caller.
type Authenticator struct {
	service *stacks.Service
	issuers issuers
}

// New returns an Authenticator that follows the service's config.
func New(service *stacks.Service) *Authenticator {
	return &Authenticator{service: service}
}

// Token is a JWT that has not been verified.
type Token struct{ raw, issuer string }

// Parse reports whether a bearer token is a JWT of the kind that both platforms issue.
func Parse(secret string) (Token, bool) {
	var stated jwt.Claims
	parsed, err := jwt.ParseSigned(secret, []jose.SignatureAlgorithm{jose.RS256})
	if err != nil || parsed.UnsafeClaimsWithoutVerification(&stated) != nil {
		return Token{}, false
	}
	return Token{secret, stated.Issuer}, true
}

// Authenticate returns the caller of the first rule that a token matches, and
// counts the request against its rate limit.
func (a *Authenticator) Authenticate(ctx context.Context, token Token) (access.Caller, error) {
	rules := slices.DeleteFunc(slices.Clone(a.service.Config().Pipelines),
		func(rule config.Pipeline) bool { return rule.Issuer != token.issuer })
	if len(rules) == 0 {
		return access.Caller{}, api.Errorf(api.Unauthenticated, "no pipeline rule names the issuer %.200q", token.issuer)
	}
	job, err := a.issuers.verify(ctx, token)
	if err != nil {
		return access.Caller{}, err
	}
	if i := slices.IndexFunc(rules, job.matches); i >= 0 {
		caller := job.caller(rules[i])
		caller.Recheck = func() error { return a.checkRuleUnchanged(rules[i]) }
		return caller, a.service.Auth.Throttle(caller)
	}
	unknown := access.Caller{Name: unmatched, Interface: interfaceName}
	if err := a.service.Auth.Throttle(unknown); err != nil {
		return access.Caller{}, err
	}
	refusal := api.Errorf(api.Unauthenticated, "no pipeline rule matches this token: %s", job)
	return access.Caller{}, a.service.Auth.Refuse(ctx, unknown,
		api.AuditEntry{Action: "sign in", Detail: token.issuer + " " + job.Subject}, refusal)
}

// checkRuleUnchanged fails once a rule has been taken out of the config, or changed.
func (a *Authenticator) checkRuleUnchanged(rule config.Pipeline) error {
	same := func(now config.Pipeline) bool { return reflect.DeepEqual(now, rule) }
	if slices.ContainsFunc(a.service.Config().Pipelines, same) {
		return nil
	}
	return api.Errorf(api.Unauthenticated, "the pipeline rule %s has changed", rule.Name)
}
