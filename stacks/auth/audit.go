package auth

import (
	"cmp"
	"context"
	"strings"
	"sync"

	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/store"
	"poolkeeper/stacks/words"
)

// samplesPerHour is how many entries that record no change one caller gets, for each action and outcome.
const samplesPerHour = 60

// omissions count the entries left out since the last one of their kind.
type omissions struct {
	mu     sync.Mutex
	counts map[[2]string]int
}

// Audited makes a change and its audit entry in one transaction. If the change
// is refused, the refusal is recorded instead. change may add to the entry.
func (a *Auth) Audited(
	ctx context.Context, caller access.Caller, entry api.AuditEntry, change func(*store.Tx, *api.AuditEntry) error,
) error {
	err := a.DB.Write(ctx, func(tx *store.Tx) error {
		if err := change(tx, &entry); err != nil {
			return err
		}
		if !a.sample(caller, &entry) {
			return nil
		}
		return tx.AddAudit(a.stamp(caller, entry))
	})
	return a.Refuse(ctx, caller, entry, err)
}

// sample reports whether to store an entry. Every change is stored. Of the rest, a
// caller gets a share, and the next one that is stored says how many were left out.
func (a *Auth) sample(caller access.Caller, entry *api.AuditEntry) bool {
	kind := entry.Action
	switch verb, _, _ := strings.Cut(kind, " "); {
	case entry.Refusal != nil:
		kind += ": " + string(entry.Refusal.Code)
	case verb != "preview" && verb != "refresh" && verb != "sign":
		return true
	}
	a.omitted.mu.Lock()
	defer a.omitted.mu.Unlock()
	key := [2]string{caller.Name, kind}
	if a.limits.allow(caller.Name, "audit "+kind, samplesPerHour, 3600) {
		entry.Omitted = a.omitted.counts[key]
		delete(a.omitted.counts, key)
		return true
	}
	if a.omitted.counts == nil {
		a.omitted.counts = map[[2]string]int{}
	}
	if a.omitted.counts[key]++; a.omitted.counts[key] == 1 {
		a.Log.Warn("leaving repeated entries out of the audit log", "caller", caller.Name, "entry", kind)
	}
	return false
}

// Refuse records that a request was refused, and returns the reason in the form
// a caller may see. It does nothing if reason is nil.
func (a *Auth) Refuse(ctx context.Context, caller access.Caller, entry api.AuditEntry, reason error) error {
	if reason == nil {
		return nil
	}
	refusal := a.Explain(reason)
	if refusal.Code == api.Unavailable {
		return refusal // There is nowhere to record it.
	}
	entry.Refusal = &api.Error{Code: refusal.Code, Message: words.Shorten(refusal.Message, 500)}
	if !a.sample(caller, &entry) {
		return refusal
	}
	if err := a.DB.Write(ctx, func(tx *store.Tx) error { return tx.AddAudit(a.stamp(caller, entry)) }); err != nil {
		a.Log.Error("could not audit a refusal", "caller", caller.Name, "action", entry.Action,
			"code", refusal.Code, "error", err)
	}
	return refusal
}

func (a *Auth) stamp(caller access.Caller, entry api.AuditEntry) api.AuditEntry {
	entry.At, entry.Caller, entry.Interface = a.Now(), words.Printable(caller.Name), caller.Interface
	// A refused request may hold anything.
	entry.Cluster, entry.Pool = words.Shorten(entry.Cluster, 64), words.Shorten(entry.Pool, 64)
	entry.Run, entry.Detail = words.Shorten(entry.Run, 64), words.Shorten(entry.Detail, 2000)
	return entry
}

// Audit lists the audit log, for an admin of all teams on the cluster asked about.
func (a *Auth) Audit(
	ctx context.Context, caller access.Caller, filter store.AuditFilter,
) (api.Page[api.AuditEntry], error) {
	if err := Require(caller, access.Admin, access.Any, cmp.Or(filter.Cluster, access.Any)); err != nil {
		return api.Page[api.AuditEntry]{}, a.Refuse(ctx, caller,
			api.AuditEntry{Action: "read audit", Cluster: filter.Cluster}, err)
	}
	return a.DB.Audit(filter)
}
