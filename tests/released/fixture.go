// Package released holds data that release 283b2d2 wrote, and checks that today's service takes it over whole.
// The checks use only the HTTP API and the sandbox's clouds, so they hold however the records come to be stored.
package released

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"poolkeeper/stacks/api"
	. "poolkeeper/tests/harness"
)

// Backend is where a fixture's records are.
type Backend string

// The backends, each of which has a fixture.
const (
	SQLite     Backend = "sqlite"
	PostgreSQL Backend = "postgresql"
)

// Archive is the path of the backend's fixture. It holds data/, NotesFile and, for PostgreSQL, DumpFile.
func (b Backend) Archive() string {
	return filepath.Join(Root(), "tests", "released", "testdata", "283b2d2-"+string(b)+".tar.gz")
}

// The files beside data/ in an archive.
const (
	NotesFile = "notes.json"
	DumpFile  = "dump.sql"
)

// Written is when the fixtures were begun, on the sandbox's clock. That only goes forward, so a date
// far ahead lets every test start at the same moment, with no schedule missed however old the fixtures get.
var Written = time.Date(2080, time.June, 1, 0, 0, 0, 0, time.UTC)

// Day is the unit of the fixtures' timers.
const Day = 24 * time.Hour

// RetryKey is the Idempotency-Key with which the release took the patch RetryBody for scaleway/web.
const (
	RetryKey  = "sent-before-the-upgrade"
	RetryBody = "size: 4"
)

// Notes are what the release said and did outside its data directory.
type Notes struct {
	// Answers are the bodies of its answers to GET, by path.
	Answers map[string]string
	// Runs are the IDs of the runs that the checks act on, by what they are for.
	Runs map[string]string
	// Tokens are secrets, by name.
	Tokens map[string]string
	// Cordons are the annotations of each cordoned node.
	Cordons map[string]map[string]string
}

// Fixture is today's service on the release's data.
type Fixture struct {
	*Service
	Notes

	// writes counts the changes that each cloud had from the release.
	writes map[string]int
}

// Prepare makes a service with the fixtures' config. scaleway holds flow-style entries for that cluster.
func Prepare(tb testing.TB, backend Backend, scaleway string) *Service {
	config := fmt.Sprintf(`keepRunsFor: 9999d
observeEvery: 1d
sandbox:
  gcp: {approval: destructive, approvalTimeout: 9999d}
  scaleway: {%s}
`, scaleway)
	s := NewLoneService(tb, config, "--sandbox", "--lease", "10s")
	if backend == PostgreSQL {
		s.UseDatabase(NewDatabase(tb))
	}
	return s
}

// Unpack prepares a service on a backend's fixture, for the caller to start.
func Unpack(tb testing.TB, backend Backend, scaleway string) *Fixture {
	tb.Helper()
	f := &Fixture{Service: Prepare(tb, backend, scaleway), writes: map[string]int{}}
	Exits(tb, exec.Command("tar", "-xzf", backend.Archive(), "-C", f.Dir), 0)
	Check(tb, json.Unmarshal(f.read(NotesFile), &f.Notes))
	if backend == PostgreSQL {
		f.Database.SQL(string(f.read(DumpFile)))
	}
	SkipTo(f.Service, Written.Add(3*Day))
	for _, provider := range Providers {
		f.writes[provider] = len(f.Bed(provider).Writes())
	}
	return f
}

// SkipTo puts a service's clock forward to a time.
func SkipTo(s *Service, at time.Time) { s.Skip(at.Sub(s.Now())) }

// Run returns one of the runs in the notes, as it is now.
func (f *Fixture) Run(name string) api.Run {
	f.TB.Helper()
	return f.Get("/v1/runs/" + f.Runs[name]).OK()
}

// Holder returns the client of one of the release's tokens.
func (f *Fixture) Holder(token string) Client {
	client := f.Client
	client.Token = f.Tokens[token]
	return client
}

// Wrote checks all the changes that a cloud has had since the release, written with spaces between.
func (f *Fixture) Wrote(provider, want string) {
	f.TB.Helper()
	Equal(f.TB, "the writes to "+provider, fmt.Sprint(f.Bed(provider).Writes()[f.writes[provider]:]), "["+want+"]")
}

func (f *Fixture) read(name string) []byte {
	data, err := os.ReadFile(f.Path(name))
	Check(f.TB, err)
	return data
}
