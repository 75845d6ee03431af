package chat

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"net/url"
	"time"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks/config"
	"poolkeeper/stacks/store"
)

const (
	mattermostClickPath = "/chat/mattermost/actions"
	buttonLife          = 7 * 24 * time.Hour
)

// mattermost is the adapter under one config.
type mattermost struct {
	*config.Mattermost
	publicURL string
	client    *http.Client
}

// ticket is a button's context, which Mattermost hides from users and returns with
// a click. A click carries no token, so the ticket's signature is its only proof.
type ticket struct {
	click
	Expires time.Time `json:"expires"`
	// ReplyURL is the command's, since a click brings none of its own.
	ReplyURL  string `json:"replyUrl,omitempty"`
	Signature string `json:"signature,omitempty"`
}

func (mm mattermost) signature(t ticket) string {
	t.Signature = ""
	mac := hmac.New(sha256.New, []byte(mm.CommandToken+"\n"+mm.BotToken))
	mac.Write(spec.MustJSON(t))
	return hex.EncodeToString(mac.Sum(nil))
}

// configuredMattermost answers the request itself if there is no Mattermost in the config.
func (b *Bots) configuredMattermost(w http.ResponseWriter) (mattermost, bool) {
	c := b.service.Config()
	if c.Chat.Mattermost == nil {
		http.Error(w, "chat.mattermost is not configured", http.StatusNotFound)
	}
	return mattermost{c.Chat.Mattermost, c.PublicURL, b.client}, c.Chat.Mattermost != nil
}

func (b *Bots) mattermostCommand(w http.ResponseWriter, r *http.Request, body []byte) {
	mm, ok := b.configuredMattermost(w)
	if !ok {
		return
	}
	form, err := url.ParseQuery(string(body))
	if err != nil || !hmac.Equal([]byte(form.Get("token")), []byte(mm.CommandToken)) {
		b.rejectUnverified(w, config.MattermostInterface, "the request's token does not match chat.mattermost.commandToken")
		return
	}
	origin := store.ChatOrigin{Interface: config.MattermostInterface, User: form.Get("user_id"),
		Channel: form.Get("channel_id"), ReplyURL: form.Get("response_url")}
	answer := b.handleRequest(r.Context(), request{ChatOrigin: origin, raw: body, text: form.Get("text")})
	b.answerInline(w, answer, func(m message) any { return mm.reply(origin, m) })
}

func (b *Bots) mattermostClick(w http.ResponseWriter, r *http.Request, body []byte) {
	mm, ok := b.configuredMattermost(w)
	if !ok {
		return
	}
	var pressed struct {
		User    string `json:"user_id"`
		Channel string `json:"channel_id"`
		Ticket  ticket `json:"context"`
	}
	err := json.Unmarshal(body, &pressed)
	if err != nil || !hmac.Equal([]byte(pressed.Ticket.Signature), []byte(mm.signature(pressed.Ticket))) {
		b.rejectUnverified(w, config.MattermostInterface,
			"the button was not signed with this poolkeeper's Mattermost tokens")
		return
	}
	origin := store.ChatOrigin{Interface: config.MattermostInterface, User: pressed.User,
		Channel: pressed.Channel, ReplyURL: pressed.Ticket.ReplyURL}
	reply := &answer{title: "This button has expired", note: "/pool show " + pressed.Ticket.Run + " gives new ones."}
	if time.Now().Before(pressed.Ticket.Expires) {
		reply = b.handleRequest(r.Context(), request{ChatOrigin: origin, raw: body, click: &pressed.Ticket.click})
	}
	if reply != nil && reply.buttons != nil {
		// The response to a click can hold only text.
		b.answerByPost(origin, reply)
		return
	}
	b.answerInline(w, reply,
		func(m message) any { return mattermostReply{EphemeralText: mm.markdown(m), SkipSlackParsing: true} })
}
