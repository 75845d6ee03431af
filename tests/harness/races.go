package harness

import (
	"net/http"
	"os"
	"strings"

	"poolkeeper/stacks/api"
)

// raceReport starts each report of the race detector.
const raceReport = "WARNING: DATA RACE"

// raceBinary is the path of a poolkeeper built with the race detector, or empty to test the ordinary one.
func raceBinary() string { return os.Getenv("POOLKEEPER_TEST_RACE_BINARY") }

// checkRaces fails the test if a service that has ended, or one of its workers, reported a race.
func (s *Service) checkRaces() {
	if raceBinary() == "" {
		return
	}
	if strings.Contains(s.Output(), raceReport) {
		s.TB.Error("the service reported a data race: see its output")
	}
	if strings.Contains(s.Records(), raceReport) {
		s.TB.Error("a worker reported a data race: see the log of its run")
		s.showRacyRuns()
	}
}

// showRacyRuns starts the service again, since only it can put a stored log in order.
func (s *Service) showRacyRuns() {
	defer s.killChildren()
	defer s.Kill()
	s.Start()
	for _, run := range Decode[api.Page[api.Run]](s.Get("/v1/runs?limit=500"), http.StatusOK).Items {
		if run.StartedAt.IsZero() {
			continue
		}
		if log := s.Get(run.Log).Text; strings.Contains(log, raceReport) {
			s.TB.Logf("the log of %s:\n%s", run.ID, log)
		}
	}
}
