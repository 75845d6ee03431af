package chat

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v7"
	"github.com/slack-go/slack"

	"poolkeeper/stacks/config"
	"poolkeeper/stacks/store"
)

const (
	// How long to keep trying a platform that is down.
	answerRetryLimit = time.Minute
	reportRetryLimit = 24 * time.Hour
	// triesPerRoute keeps a brief failure from sending a channel's message to one person instead.
	triesPerRoute = 3
)

// route is one way to post a message.
type route func(context.Context) error

// routes lists the ways to reach someone, best first, under the config in force.
func (b *Bots) routes(to store.ChatOrigin, m message) []route {
	switch c := b.service.Config(); {
	case to.Interface == config.SlackInterface && c.Chat.Slack != nil:
		return b.slackRoutes(c.Chat.Slack, to, m)
	case to.Interface == config.MattermostInterface && c.Chat.Mattermost != nil:
		return mattermost{c.Chat.Mattermost, c.PublicURL, b.client}.routes(to, m)
	}
	return nil
}

// isUnder reports whether a reply URL, which comes from a request, leads to the configured platform.
func isUnder(replyURL, base string) bool { return strings.HasPrefix(replyURL, base+"/") }

// deliver posts a message by the first route that takes it, and reports whether one did.
func (b *Bots) deliver(ctx context.Context, to store.ChatOrigin, m message, retryLimit time.Duration) bool {
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		failures := errors.New("no route took it")
		for _, post := range b.routes(to, m) {
			err := try(ctx, post)
			if err == nil {
				return struct{}{}, nil
			}
			failures = fmt.Errorf("%w; %w", failures, err)
		}
		if !errors.Is(failures, errUnavailable) {
			failures = backoff.Permanent(failures)
		}
		return struct{}{}, failures
	}, backoff.WithMaxElapsedTime(retryLimit), backoff.WithNotify(func(err error, wait time.Duration) {
		b.log.Warn("chat message delayed", "door", to.Interface, "error", err, "retryIn", wait)
	}))
	if err != nil && ctx.Err() == nil {
		b.log.Error("chat message not delivered", "door", to.Interface, "channel", to.Channel, "title", m.title, "error", err)
	}
	return err == nil
}

var errUnavailable = errors.New("unavailable")

func try(ctx context.Context, post route) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	var failure error
	_, _ = backoff.Retry(ctx, func() (struct{}, error) { // failure is the outcome, without the retry's own wrapping
		// A post in flight is not canceled, or a restart would repeat it.
		if failure = withoutURL(post(context.WithoutCancel(ctx))); failure == nil || !isTransient(failure) {
			return struct{}{}, nil
		}
		failure = fmt.Errorf("%w: %w", errUnavailable, failure)
		if limited, ok := errors.AsType[*slack.RateLimitedError](failure); ok {
			return struct{}{}, &backoff.RetryAfterError{Duration: limited.RetryAfter}
		}
		return struct{}{}, failure
	}, backoff.WithMaxTries(triesPerRoute))
	return failure
}

// isTransient reports whether an error is an outage and not a refusal, such as an expired reply URL.
func isTransient(err error) bool {
	var status interface{ Retryable() bool }
	if errors.As(err, &status) {
		return status.Retryable()
	}
	_, unreachable := errors.AsType[net.Error](err)
	return unreachable
}

// withoutURL keeps a reply URL, which is a secret, out of an error.
func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return &url.Error{Op: failure.Op, URL: "(hidden)", Err: failure.Err}
	}
	return err
}
