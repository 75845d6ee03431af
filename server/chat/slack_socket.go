package chat

import (
	"context"
	"sync"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"

	"poolkeeper/stacks/config"
)

// socketRetryDelay is the wait after Slack refuses the app token. The client retries other failures itself.
const socketRetryDelay = time.Minute

// keepSlackSocket holds a Socket Mode connection whenever the config asks for one, until ctx ends.
func (b *Bots) keepSlackSocket(ctx context.Context) {
	wanted := func() config.Slack {
		if settings := b.service.Config().Chat.Slack; settings != nil {
			return config.Slack{URL: settings.URL, AppToken: settings.AppToken}
		}
		return config.Slack{}
	}
	for ticks := time.Tick(time.Second); ctx.Err() == nil; {
		settings := wanted()
		connection, disconnect := context.WithCancel(ctx)
		var running sync.WaitGroup
		if settings.AppToken != "" {
			client := socketmode.New(b.slackAPI(&settings))
			running.Go(func() { b.connectSocket(connection, client) })
			running.Go(func() { b.readSocket(connection, client) })
		}
		for ctx.Err() == nil && wanted() == settings {
			select {
			case <-ticks:
			case <-ctx.Done():
			}
		}
		disconnect()
		running.Wait()
	}
}

func (b *Bots) connectSocket(ctx context.Context, client *socketmode.Client) {
	for ctx.Err() == nil {
		if err := client.RunContext(ctx); ctx.Err() == nil {
			b.log.Error("Slack refuses Socket Mode: check chat.slack.appToken", "error", withoutURL(err))
		}
		sleep(ctx, socketRetryDelay)
	}
}

func (b *Bots) readSocket(ctx context.Context, client *socketmode.Client) {
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-client.Events:
			b.handleEnvelope(ctx, client, event)
		}
	}
}

func (b *Bots) handleEnvelope(ctx context.Context, client *socketmode.Client, event socketmode.Event) {
	if event.Request != nil && event.Request.EnvelopeID != "" {
		// The answer goes by post, since Slack drops a large acknowledgement silently.
		_ = client.AckCtx(ctx, event.Request.EnvelopeID, nil) // fails only once ctx has ended
	}
	answer := func(r request) {
		b.spawn(func(ctx context.Context) { b.answerByPost(r.ChatOrigin, b.handleRequest(ctx, r)) })
	}
	switch data := event.Data.(type) {
	case *socketmode.ConnectedEvent:
		b.log.Info("connected to Slack in Socket Mode")
	case *slack.ConnectionErrorEvent:
		b.log.Warn("cannot connect to Slack", "error", withoutURL(data.ErrorObj), "retryIn", data.Backoff)
	case slack.SlashCommand:
		answer(slackCommandRequest(data, event.Request.Payload))
	case slack.InteractionCallback:
		if click, ok := slackClickRequest(data, event.Request.Payload); ok {
			answer(click)
		}
	}
}
