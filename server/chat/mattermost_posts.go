package chat

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks/store"
)

// Mattermost's wire types.
type (
	// mattermostReply answers a command with Text, and a click with EphemeralText.
	mattermostReply struct {
		ResponseType     string       `json:"response_type,omitempty"`
		Text             string       `json:"text,omitempty"`
		EphemeralText    string       `json:"ephemeral_text,omitempty"`
		Attachments      []attachment `json:"attachments,omitempty"`
		SkipSlackParsing bool         `json:"skip_slack_parsing"`
	}
	mattermostPost struct {
		Channel string `json:"channel_id"`
		Message string `json:"message"`
		Props   struct {
			Attachments []attachment `json:"attachments,omitempty"`
		} `json:"props"`
	}
	attachment struct {
		Actions []postAction `json:"actions"`
	}
	postAction struct {
		ID          action      `json:"id"`
		Type        string      `json:"type"`
		Name        string      `json:"name"`
		Style       string      `json:"style"`
		Integration integration `json:"integration"`
	}
	integration struct {
		URL     string `json:"url"`
		Context ticket `json:"context"`
	}
	identified struct {
		ID string `json:"id"`
	}
)

// markdown puts the lines in an indented code block. Unlike a fence, nothing inside
// can end one, and Mattermost looks for no mentions there.
func (mm mattermost) markdown(m message) string {
	parts := []string{"#### " + m.title}
	if lines := m.body(); lines != nil {
		parts = append(parts, "    "+strings.Join(lines, "\n    "))
	}
	if m.note != "" {
		parts = append(parts, m.note)
	}
	if link := m.link(mm.publicURL); link != "" {
		parts = append(parts, "["+linkLabel+"]("+link+")")
	}
	return strings.Join(parts, "\n\n")
}

func (mm mattermost) attachments(to store.ChatOrigin, m message) []attachment {
	if m.buttons == nil {
		return nil
	}
	if m.public {
		to.ReplyURL = "" // It would carry one person's answers to another.
	}
	var actions []postAction
	for _, b := range m.buttons {
		t := ticket{click: b.click, Expires: time.Now().Add(buttonLife).UTC(), ReplyURL: to.ReplyURL}
		t.Signature = mm.signature(t)
		actions = append(actions,
			postAction{b.Action, "button", b.label, b.style, integration{mm.publicURL + mattermostClickPath, t}})
	}
	return []attachment{{actions}}
}

func (mm mattermost) reply(to store.ChatOrigin, m message) mattermostReply {
	return mattermostReply{
		ResponseType: "ephemeral", Text: mm.markdown(m), Attachments: mm.attachments(to, m), SkipSlackParsing: true,
	}
}

// routes never sends a public message to the reply URL. Mattermost would post it
// as the requester, who could then edit the plan above the Approve button.
func (mm mattermost) routes(to store.ChatOrigin, m message) []route {
	direct := func(ctx context.Context) error {
		var bot, channel identified
		if err := mm.api(ctx, http.MethodGet, "/users/me", nil, &bot); err != nil {
			return err
		}
		members := spec.MustJSON([]string{bot.ID, to.User})
		if err := mm.api(ctx, http.MethodPost, "/channels/direct", members, &channel); err != nil {
			return err
		}
		return mm.post(ctx, channel.ID, to, m)
	}
	switch {
	case m.public:
		return []route{func(ctx context.Context) error { return mm.post(ctx, to.Channel, to, m) }, direct}
	case isUnder(to.ReplyURL, mm.URL+"/hooks/commands"):
		return []route{func(ctx context.Context) error {
			return mm.send(ctx, http.MethodPost, to.ReplyURL, http.Header{}, spec.MustJSON(mm.reply(to, m)), nil)
		}, direct}
	}
	return []route{direct}
}

func (mm mattermost) post(ctx context.Context, channel string, to store.ChatOrigin, m message) error {
	post := mattermostPost{Channel: channel, Message: mm.markdown(m)}
	post.Props.Attachments = mm.attachments(to, m)
	return mm.api(ctx, http.MethodPost, "/posts", spec.MustJSON(post), nil)
}

func (mm mattermost) api(ctx context.Context, method, path string, body []byte, into *identified) error {
	return mm.send(ctx, method, mm.URL+"/api/v4"+path, http.Header{"Authorization": {"Bearer " + mm.BotToken}}, body, into)
}

func (mm mattermost) send(
	ctx context.Context, method, address string, header http.Header, body []byte, into *identified,
) error {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = header
	request.Header.Set("Content-Type", "application/json")
	response, err := mm.client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }() // only read
	switch {
	case response.StatusCode >= http.StatusMultipleChoices:
		return mattermostError(response.StatusCode)
	case into == nil:
		return nil
	}
	return json.NewDecoder(response.Body).Decode(into)
}

// mattermostError is an HTTP status. The body is left out, since it may repeat the reply URL.
type mattermostError int

func (e mattermostError) Error() string {
	return fmt.Sprintf("Mattermost answered %d %s", int(e), http.StatusText(int(e)))
}

func (e mattermostError) Retryable() bool {
	return e >= http.StatusInternalServerError || e == http.StatusTooManyRequests
}
