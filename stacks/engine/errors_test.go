package engine

import (
	"errors"
	"strings"
	"testing"

	"poolkeeper/programs"
	"poolkeeper/programs/cloud"
	"poolkeeper/stacks/engine/worker"
)

func logOf(diagnostic string) []string {
	const heading = "Diagnostics:\n  pulumi:pulumi:Stack (paris-web):\n    error: "
	return strings.Split(heading+diagnostic+"\n\nResources:", "\n")
}

func TestExplain(t *testing.T) {
	redact := Redactor(map[string]string{"SCW_SECRET_KEY": "s3cret-key", "PROFILE": "connection"})
	long := strings.Repeat("x", maxSentence-4)
	for _, c := range []struct {
		diagnostic, want string
		cause            worker.Cause
		kind             Kind
	}{
		{"1 error occurred:\n    \t* scaleway-sdk-go: no quota: provider=scaleway@1.53.0", "no quota", "", Refused},
		{"dial tcp: connection refused", "dial tcp: [redacted] refused", "", Transient},
		{"the key s3cret-key is revoked", "the key [redacted] is revoked", "", Refused},
		{long + "s3cret-key", long + "[red…", "", Refused},
		{"rpc error: code = Unavailable desc = closing", "closing", "", Crashed},
		{": googleapi: Error 400: bad tag", "googleapi: Error 400: bad tag", "", Refused},
		{"update failed", "the command's own error", "", Refused},
		{"no such host", "no such host", worker.PluginUnreachable, Crashed},
		{"new wording", "new wording", worker.StateDamaged, Damaged},
		{"new wording", "new wording", worker.DiskFull, DiskFull},
	} {
		reply := worker.Reply{Error: "the command's own error", Cause: c.cause}
		got := explain(programs.For("scaleway"), logOf(c.diagnostic), reply, redact)
		if got.Message != c.want || got.Kind != c.kind {
			t.Errorf("%q: got %q of kind %d, want %q of kind %d", c.diagnostic, got.Message, got.Kind, c.want, c.kind)
		}
	}
}

func TestKindOfText(t *testing.T) {
	everywhere := map[string]Kind{
		"write web.json: no space left on device":                    DiskFull,
		"the stack is currently locked by 1 lock(s)":                 Locked,
		"snapshot integrity failure; refusing to use it":             Damaged,
		"failed to load checkpoint: unexpected EOF":                  Damaged,
		"failed to decrypt: incorrect passphrase":                    Damaged,
		`unable to replace resource "urn"`:                           Protected,
		`resource "urn" cannot be deleted because it is protected`:   Protected,
		"resource 'fr-par/1' does not exist":                         NotFound,
		"error reading from server: read: connection reset by peer":  Crashed,
		"lookup api.example.com: no such host":                       Transient,
		`Get "https://api.example.com": EOF`:                         Transient,
		"<title>502 Bad Gateway</title>":                             Transient,
		"Cluster fake already has an operation in progress.":         Transient,
		"the name must be unique":                                    NameTaken,
		"already exists, after an earlier 500 Internal Server Error": NameTaken,
		"the size 503 is too large":                                  Refused,
		"error 501":                                                  Refused,
	}
	const group = "openstack_containerinfra_nodegroup_v1"
	byCloud := map[string]map[string]Kind{
		"gcp": {
			"googleapi: Error 503: try later":                                  Transient,
			"googleapi: got HTTP response code 502 with body:":                 Transient,
			"impersonate: status code 503: {}":                                 Transient,
			"googleapi: Error 400: Cluster is running incompatible operation.": Transient,
			"Operation 1 is currently upgrading cluster paris":                 Transient,
			"googleapi: Error 409: Already exists: web., alreadyExists":        NameTaken,
			"timeout while waiting for state to become 'DONE'":                 Unconfirmed,
			"googleapi: Error 404: Not found: web., notFound":                  NotFound,
			"googleapi: Error 403: forbidden":                                  Refused,
			"pool 1 is in a transient state":                                   Refused,
		},
		"openstack": {
			"Expected HTTP response code [200], but got 503 instead":      Transient,
			"but got 400 instead: Unknown Error (HTTP 500)":               Transient,
			"but got 409: A node group with name web already exists":      NameTaken,
			"unexpected state 'CREATE_COMPLETE'":                          Unconfirmed,
			"Error waiting for " + group + " 1: but got 503 instead":      Unconfirmed,
			"Error retrieving " + group + " 1: expected 200, but got 404": NotFound,
			"Error creating " + group + ": expected 202, but got 404":     Refused,
		},
		"rancher2": {
			"Bad response statusCode [503].":                         Transient,
			"Bad response statusCode [409]. code=AlreadyExists":      NameTaken,
			"unexpected state 'updating', wanted target 'active'":    Unconfirmed,
			"Bad response statusCode [404]. Status [404 Not Found].": NotFound,
			"Bad response statusCode [403]. Status [403 Forbidden].": Refused,
		},
		"scaleway": {
			"scaleway-sdk-go: http error 429":                       Transient,
			"pool 1 is in a transient state: scaling":               Transient,
			"a pool with this name already exists in the cluster":   NameTaken,
			"timeout while waiting for state to become 'success'":   Unconfirmed,
			"no placement group found with the name web":            NotFound,
			"scaleway-sdk-go: resource pool with ID 1 is not found": Refused,
			"googleapi: Error 404":                                  Refused,
		},
		"upcloud": {
			"Error: Try later. (type=UNAVAILABLE, status=503)":                        Transient,
			"Error: Node group web already exists. (type=ALREADY_EXISTS, status=409)": NameTaken,
			"Error: Node group web not found. (type=NOT_FOUND, status=404)":           Refused,
		},
	}
	for _, name := range programs.Names() {
		if byCloud[name] == nil {
			t.Errorf("%s has no cases of its own", name)
		}
		for _, cases := range []map[string]Kind{everywhere, byCloud[name]} {
			for text, want := range cases {
				if got := kindOfText(text, programs.For(name).Errors); got != want {
					t.Errorf("%s: %q: got kind %d, want %d", name, text, got, want)
				}
			}
		}
	}
}

func TestKindOfClientError(t *testing.T) {
	for _, c := range []struct {
		err  error
		want Kind
	}{
		{&cloud.HTTPError{Status: 503}, Transient},
		{&cloud.HTTPError{Status: 403}, Refused},
		{&cloud.HTTPError{Status: 400, Body: []byte("the cluster is running incompatible operation 1")}, Transient},
		{errors.New("impersonate: unable to generate access token: dial tcp: connection refused"), Transient},
		{errors.New("googleapi: Error 404: no such cluster"), Refused},
		{errors.New("already exists"), Refused},
	} {
		if got := kindOfClientError(programs.For("gcp"), c.err); got != c.want {
			t.Errorf("%v: got kind %d, want %d", c.err, got, c.want)
		}
	}
}
