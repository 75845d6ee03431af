package released

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"poolkeeper/stacks/api"
	. "poolkeeper/tests/harness"
)

// Resumed are the pools whose runs were killed. Those go on as soon as the service starts.
var Resumed = []string{"half-made", "unsent", "remade"}

var addedToPlans = regexp.MustCompile(`,"needsApproval":\w+`)

// CheckRecords compares each answer of the release with today's, which may only say more.
func (f *Fixture) CheckRecords() {
	f.TB.Helper()
	for _, path := range slices.Sorted(maps.Keys(f.Answers)) {
		then, now := f.Answers[path], f.Get(path).Expect(200).Text
		if strings.HasSuffix(path, "/log") || strings.HasSuffix(path, "/events") {
			if now = addedToPlans.ReplaceAllString(now, ""); !strings.HasPrefix(now, then) {
				f.TB.Errorf("%s: got\n%s\nwant it to begin with\n%s", path, now, then)
			}
			continue
		}
		var want, got any
		Check(f.TB, json.Unmarshal([]byte(then), &want))
		Check(f.TB, json.Unmarshal([]byte(now), &got))
		for _, loss := range losses(path, withoutUnsettled(want), got) {
			f.TB.Error(loss)
		}
	}

	unborn := f.Bed("rancher2").Pool("unborn")
	if unborn.Status != api.PoolMissing || unborn.Error == nil {
		f.TB.Errorf("a failed create left its pool %s with the error %v", unborn.Status, unborn.Error)
	}
	f.Holder("ci").Get("/v1/pools").Expect(200)
	f.Holder("ci").Get("/v1/tokens").Refused(api.Forbidden)
	f.Holder("revoked").Get("/v1/pools").Refused(api.Unauthenticated, "revoked")
	retry := f.Holder("ci").With("Idempotency-Key", RetryKey).Wait("PATCH", f.Bed("scaleway").P("web"), RetryBody)
	Equal(f.TB, "the run of a request that is sent again", retry.OK().ID, f.Runs["keyed"])
	rancher := f.Bed("rancher2")
	f.Wait("PUT", rancher.P("expired"), rancher.Spec(1)+"ttl: 1h").Refused(api.Expired)
}

// withoutUnsettled takes out of a decoded pool, run or page of them what today's service is free to change.
func withoutUnsettled(answer any) any {
	record, _ := answer.(map[string]any)
	items, _ := record["items"].([]any)
	for _, item := range items {
		withoutUnsettled(item)
	}
	name, _ := record["name"].(string)
	pool, _ := record["pool"].(string)
	isOpen := record["status"] == "running" || record["status"] == "queued"
	switch {
	case name == "unborn":
		delete(record, "status")
	case slices.Contains(Resumed, name):
		keepOnly(record, "cluster", "name", "team", "provider", "createdAt")
	case slices.Contains(Resumed, pool) && isOpen:
		keepOnly(record, "id", "kind", "cluster", "pool", "team", "request", "requestedBy", "door", "createdAt")
	}
	return answer
}

func keepOnly(record map[string]any, fields ...string) {
	maps.DeleteFunc(record, func(field string, _ any) bool { return !slices.Contains(fields, field) })
}

// losses lists what the JSON value want says and got does not. An object may gain fields,
// and a page may gain items. Any other list must keep its length.
func losses(at string, want, got any) (lost []string) {
	switch want := want.(type) {
	case map[string]any:
		if got, ok := got.(map[string]any); ok {
			for _, field := range slices.Sorted(maps.Keys(want)) {
				lost = append(lost, losses(at+"."+field, want[field], got[field])...)
			}
			return lost
		}
	case []any:
		got, ok := got.([]any)
		if ok && len(got) == len(want) {
			for i := range want {
				lost = append(lost, losses(fmt.Sprintf("%s[%d]", at, i), want[i], got[i])...)
			}
			return lost
		}
		if strings.HasSuffix(at, ".items") {
			return lostItems(at, want, got)
		}
	default:
		if want == got {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s: got %v, want %v", at, got, want)}
}

// lostItems lists the items of want that got lacks, or has out of order.
func lostItems(at string, want, got []any) (lost []string) {
	for _, item := range want {
		i := slices.IndexFunc(got, func(candidate any) bool { return len(losses(at, item, candidate)) == 0 })
		if i < 0 {
			lost = append(lost, fmt.Sprintf("%s: nothing in its place is like %v", at, item))
		}
		got = got[i+1:]
	}
	return lost
}
