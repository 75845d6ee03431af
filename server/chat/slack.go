package chat

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/slackutilsx"

	"poolkeeper/stacks/config"
	"poolkeeper/stacks/store"
)

// Slack's limits, in characters.
const (
	slackHeader  = 150
	slackSection = 3000
	slackLabel   = 75
)

// signedBySlack lets through what Slack signed within five minutes of now, either way.
func (b *Bots) signedBySlack(next bodyHandler) bodyHandler {
	return func(w http.ResponseWriter, r *http.Request, body []byte) {
		settings := b.service.Config().Chat.Slack
		if settings == nil || settings.SigningSecret == "" {
			http.Error(w, "chat.slack.signingSecret is not configured", http.StatusNotFound)
			return
		}
		verifier, err := slack.NewSecretsVerifier(r.Header, settings.SigningSecret)
		if err == nil {
			_, _ = verifier.Write(body) // a hash takes every write
			err = verifier.Ensure()
		}
		switch {
		case errors.Is(err, slack.ErrExpiredTimestamp):
			b.rejectUnverified(w, config.SlackInterface, "the request's timestamp is more than 5 minutes from this clock")
		case err != nil:
			b.rejectUnverified(w, config.SlackInterface, "the request's signature does not match chat.slack.signingSecret")
		default:
			r.Body = io.NopCloser(bytes.NewReader(body))
			next(w, r, body)
		}
	}
}

func (b *Bots) slackCommand(w http.ResponseWriter, r *http.Request, body []byte) {
	command, err := slack.SlashCommandParse(r)
	if err != nil || command.UserID == "" {
		http.Error(w, "expected a slash command", http.StatusBadRequest)
		return
	}
	b.answerInline(w, b.handleRequest(r.Context(), slackCommandRequest(command, body)),
		func(m message) any { return b.slackReply(m) })
}

func (b *Bots) slackClick(w http.ResponseWriter, r *http.Request, body []byte) {
	callback, err := slack.InteractionCallbackParse(r)
	click, ok := slackClickRequest(callback, body)
	if err != nil || !ok {
		http.Error(w, "expected a click on a button", http.StatusBadRequest)
		return
	}
	answer := b.handleRequest(r.Context(), click)
	if answer == nil {
		http.Error(w, errReplayed.Message, http.StatusConflict)
	}
	b.answerByPost(click.ChatOrigin, answer)
}

func slackCommandRequest(c slack.SlashCommand, raw []byte) request {
	origin := store.ChatOrigin{
		Interface: config.SlackInterface, User: c.UserID, Channel: c.ChannelID, ReplyURL: c.ResponseURL,
	}
	return request{ChatOrigin: origin, raw: raw, text: c.Text}
}

func slackClickRequest(c slack.InteractionCallback, raw []byte) (request, bool) {
	actions := c.ActionCallback.BlockActions
	if c.Type != slack.InteractionTypeBlockActions || len(actions) != 1 {
		return request{}, false
	}
	origin := store.ChatOrigin{
		Interface: config.SlackInterface, User: c.User.ID, Channel: c.Channel.ID, ReplyURL: c.ResponseURL,
	}
	return request{ChatOrigin: origin, raw: raw, click: &click{action(actions[0].ActionID), actions[0].Value}}, true
}

func (b *Bots) slackAPI(settings *config.Slack) *slack.Client {
	return slack.New(settings.BotToken, slack.OptionAppLevelToken(settings.AppToken),
		slack.OptionAPIURL(settings.URL+"/api/"), slack.OptionHTTPClient(b.client))
}

func (b *Bots) slackRoutes(settings *config.Slack, to store.ChatOrigin, m message) (routes []route) {
	reply := b.slackReply(m)
	asBot := func(channel string) route {
		return func(ctx context.Context) error {
			_, _, err := b.slackAPI(settings).PostMessageContext(ctx, channel, slack.MsgOptionText(reply.Text, false),
				slack.MsgOptionBlocks(reply.Blocks.BlockSet...))
			return err
		}
	}
	if m.public {
		routes = append(routes, asBot(to.Channel))
	}
	if isUnder(to.ReplyURL, settings.HooksURL) {
		routes = append(routes, func(ctx context.Context) error {
			return slack.PostWebhookCustomHTTPContext(ctx, to.ReplyURL, b.client, reply)
		})
	}
	return append(routes, asBot(to.User))
}

// slackReply uses plain_text for all but the link, because Slack's markup has no escape for most of its marks.
func (b *Bots) slackReply(m message) *slack.WebhookMessage {
	plain := func(text string) *slack.TextBlockObject {
		return slack.NewTextBlockObject(slack.PlainTextType, text, false, false)
	}
	blocks := []slack.Block{slack.NewHeaderBlock(plain(clip(m.title, slackHeader)))}
	for _, section := range pack(m.body(), slackSection) {
		blocks = append(blocks, slack.NewSectionBlock(plain(section), nil, nil))
	}
	var buttons []slack.BlockElement
	for _, button := range m.buttons {
		label := plain(clip(button.label, slackLabel))
		buttons = append(buttons,
			slack.NewButtonBlockElement(string(button.Action), button.Run, label).WithStyle(slack.Style(button.style)))
	}
	if buttons != nil {
		blocks = append(blocks, slack.NewActionBlock("", buttons...))
	}
	if m.note != "" {
		blocks = append(blocks, slack.NewContextBlock("", plain(m.note)))
	}
	if link := m.link(b.service.Config().PublicURL); link != "" {
		blocks = append(blocks,
			slack.NewContextBlock("", slack.NewTextBlockObject(slack.MarkdownType, "<"+link+"|"+linkLabel+">", false, true)))
	}
	reply := &slack.WebhookMessage{ResponseType: slack.ResponseTypeEphemeral,
		Text: slackutilsx.EscapeMessage(m.title), Blocks: &slack.Blocks{BlockSet: blocks}}
	if m.public {
		reply.ResponseType = slack.ResponseTypeInChannel
	}
	return reply
}

// pack joins lines into as few texts of at most limit bytes as it can.
func pack(lines []string, limit int) (texts []string) {
	for _, line := range lines {
		if last := len(texts) - 1; last >= 0 && len(texts[last])+len("\n")+len(line) <= limit {
			texts[last] += "\n" + line
		} else if strings.TrimSpace(line) != "" {
			texts = append(texts, line)
		}
	}
	return texts
}
