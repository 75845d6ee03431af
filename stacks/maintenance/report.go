package maintenance

import (
	"fmt"
	"strings"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
)

// Finding is a pool's record after a fresh reading of its cloud.
type Finding struct {
	api.Pool
	// Unread says why the cloud could not be read, in which case the record is as it was.
	Unread *api.Error
}

// RestoreReport tells an operator how the clouds differ from the restored records, and what to do next.
func RestoreReport(canceled []api.Run, findings []Finding) string {
	var lines []string
	if len(canceled) > 0 {
		lines = append(lines, "These runs were unfinished in the backup and are now canceled or, if surges, paused. They may have gone on to change the cloud:")
		for _, run := range canceled {
			lines = append(lines,
				fmt.Sprintf("  %s/%s: %s, which was %s (%s)", run.Cluster, run.Pool, run.Request.Action, run.Status, run.ID))
		}
		lines = append(lines, "")
	}
	lines = append(lines, fmt.Sprintf("Pools in the backup, compared with their clouds: %d", len(findings)))
	for _, finding := range findings {
		lines = append(lines, fmt.Sprintf("  %s/%s: %s", finding.Cluster, finding.Name, finding.verdict()))
	}
	return strings.Join(append(lines, "",
		"Pools created after the backup are not listed, and poolkeeper does not know them: find them in each cloud, and import them.",
		"Tokens and timers may have been ended after the backup, so all are held, and everyone is signed out.",
		"With the admin token, review them, and let each go on with `poolctl token release` or `poolctl release`.",
		"Every cluster is frozen. Start the service, and lift each freeze with DELETE /v1/clusters/{cluster}/freeze.",
		""), "\n")
}

func (f Finding) verdict() string {
	switch {
	case f.Unread != nil:
		return "could not be read: " + f.Unread.Message
	case f.Outputs == nil:
		return "not in the cloud; if it was replaced after the backup, import the new pool"
	case f.Spec == nil:
		return "in the cloud, and its creation was not seen through; PUT its spec again"
	case len(f.Drift) == 0:
		return "as recorded"
	}
	var differences []string
	for _, change := range f.Drift {
		differences = append(differences, fmt.Sprintf("%s is %s in the cloud and %s in the record",
			change.Field, spec.MustJSON(change.From), spec.MustJSON(change.To)))
	}
	return strings.Join(differences, "; ")
}
