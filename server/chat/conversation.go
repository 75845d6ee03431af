package chat

import (
	"context"
	"encoding/json"
	"net/http"

	"poolkeeper/stacks"
	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/store"
)

// request is a command or click that an adapter has verified.
type request struct {
	store.ChatOrigin
	// raw is the request as it arrived. Both platforms put a fresh trigger ID in each.
	raw []byte
	// text is a command's, and click is nil for one.
	text  string
	click *click
}

// answer is the first reply to a request, which only its sender sees.
type answer struct {
	message
	// report is stored, and is to be started once the message is on its way.
	report *store.ChatReport
}

// turn is one request by a known person.
type turn struct {
	service *stacks.Service
	caller  access.Caller
	origin  store.ChatOrigin
	report  *store.ChatReport
}

var errReplayed = api.Errorf(api.Conflict, "this request has been received before")

// handleRequest answers a request without waiting for any run. A replay gets no answer.
func (b *Bots) handleRequest(ctx context.Context, r request) *answer {
	caller, known := b.service.Config().Chat.Caller(r.Interface, r.User)
	refuse := func(err error) *answer { return &answer{message: refusal(b.service.Explain(err))} }
	if err := b.service.Auth.Throttle(caller); err != nil {
		return refuse(err)
	}
	signIn := api.AuditEntry{Action: "sign in"}
	switch isNew, err := b.service.IsNewChatRequest(ctx, r.raw); {
	case err != nil:
		return refuse(err)
	case !isNew:
		b.log.Warn("chat request refused", "door", r.Interface,
			"error", b.service.Auth.Refuse(ctx, caller, signIn, errReplayed))
		return nil
	case !known:
		return refuse(b.service.Auth.Refuse(ctx, caller, signIn, api.Errorf(api.Unauthenticated,
			"poolkeeper does not know you: ask its operator to add your %s ID, %.40s, under chat.people", r.Interface, r.User)))
	}
	if err := b.service.CheckChatCaller(caller); err != nil {
		return refuse(b.service.Auth.Refuse(ctx, caller, signIn, err))
	}
	t := &turn{service: b.service, caller: caller, origin: r.ChatOrigin}
	reply, err := t.dispatch(ctx, r)
	if err != nil {
		return refuse(err)
	}
	return &answer{reply, t.report}
}

func (t *turn) dispatch(ctx context.Context, r request) (message, error) {
	if r.click != nil {
		return t.press(ctx, *r.click)
	}
	return t.command(ctx, r.text)
}

// subscribe arranges to report on a run, unless this channel is already subscribed to it.
func (t *turn) subscribe(ctx context.Context, report store.ChatReport) (isNew bool, err error) {
	report.ChatOrigin = t.origin
	if isNew, err = t.service.AddChatReport(ctx, report); isNew && err == nil {
		t.report = &report
	}
	return isNew, err
}

// answerInline puts the answer in the HTTP response, in the form that render gives it.
func (b *Bots) answerInline(w http.ResponseWriter, a *answer, render func(message) any) {
	if a == nil {
		http.Error(w, errReplayed.Message, http.StatusConflict)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(render(a.message)) // the platform may have gone
	_ = http.NewResponseController(w).Flush()        // so that the report cannot overtake it
	if a.report != nil {
		b.spawn(func(ctx context.Context) { b.report(ctx, *a.report) })
	}
}

// answerByPost sends the answer separately, where the platform shows no response.
func (b *Bots) answerByPost(to store.ChatOrigin, a *answer) {
	if a == nil {
		return
	}
	b.spawn(func(ctx context.Context) {
		b.deliver(ctx, to, a.message, answerRetryLimit)
		if a.report != nil {
			b.report(ctx, *a.report)
		}
	})
}

// rejectUnverified refuses a request. It is logged and not audited, since anyone can send one.
func (b *Bots) rejectUnverified(w http.ResponseWriter, iface, reason string) {
	b.log.Warn("chat request refused", "door", iface, "error", reason)
	http.Error(w, reason, http.StatusUnauthorized)
}
