package chat

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"poolkeeper/programs/spec"
	"poolkeeper/server/chat/grammar"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/words"
)

func help() message {
	return message{title: "Node pools", lines: grammar.Usage(),
		note: "POOL is CLUSTER/NAME, or NAME alone if only one pool has it. " +
			"A change is planned first, and nothing happens until you press its button."}
}

func refusal(reason *api.Error) message {
	return message{title: "That did not work", lines: explanation(reason)}
}

func explanation(reason *api.Error) (lines []string) {
	if reason.Message != reason.Fields.Error() {
		return []string{reason.Message}
	}
	for _, problem := range reason.Fields {
		lines = append(lines, problem.String())
	}
	return lines
}

func address(cluster, name string, sandbox bool) string {
	if sandbox {
		return cluster + "/" + name + " (sandbox)"
	}
	return cluster + "/" + name
}

func statusLine(pool *api.Pool) string {
	text := fmt.Sprintf("%s, team %s", pool.Status, pool.Team)
	if pool.Outputs != nil {
		text += ", " + words.Size(pool.Outputs)
		if pool.Outputs.Error != nil {
			text += ", stale"
		}
	}
	if len(pool.Drift) > 0 {
		text += ", drifted"
	}
	return text
}

func poolList(page api.Page[api.Pool], paused []api.Run) message {
	if len(page.Items) == 0 {
		return message{title: "No pools", note: "/pool create CLUSTER/NAME size=3 machineType=… plans one."}
	}
	m := message{title: "Pools"}
	for _, run := range paused {
		m.addf("⏸ %s/%s is PAUSED: /pool show %s", run.Cluster, run.Pool, run.ID)
	}
	for _, pool := range page.Items {
		line := address(pool.Cluster, pool.Name, pool.Sandbox) + ": " + statusLine(&pool)
		if pool.Expiry != nil && pool.Expiry.Warned {
			line += ", ⚠ " + strings.ToUpper(words.ExpiryEffect(pool)) + " on " + words.Time(pool.Expiry.At)
		}
		if pool.Status == api.PoolDegraded {
			line += ", ⚠ " + pool.Error.Message
		}
		m.lines = append(m.lines, line)
	}
	if page.Next != "" {
		m.note = "There are more: ask again with after=" + page.Next
	}
	return m
}

func poolView(pool *api.Pool) message {
	m := message{title: "Pool " + address(pool.Cluster, pool.Name, pool.Sandbox)}
	m.page = "/clusters/" + pool.Cluster + "/pools/" + pool.Name
	m.addf("%s, revision %d", statusLine(pool), pool.Revision)
	if pool.Error != nil {
		m.lines = append(m.lines, explanation(pool.Error)...)
	}
	m.addExpiry(pool)
	if pool.Outputs != nil && pool.Outputs.Error != nil {
		m.addf("⚠ The last reading failed, so these figures may be old: %s", pool.Outputs.Error.Message)
	}
	if all := pool.Generations; len(all) > 1 {
		m.addf("A surge is under way: the cloud has both the old %s and the new %s.", all[0].CloudName, all[1].CloudName)
	}
	if pool.Override != nil {
		m.addf("%s", words.Override(*pool))
	}
	for _, change := range pool.Drift {
		c := diffOf(change)
		m.addf("Drift: %s is %s in the cloud, and %s in the spec", change.Field, c.from, c.to)
		m.lines = append(m.lines, c.details...)
	}
	if pool.Spec != nil {
		m.addSchedules(pool)
		fields := pool.Spec.Fields()
		delete(fields, "schedules")
		for _, name := range slices.SortedFunc(maps.Keys(fields), commonFirst) {
			m.addf("%s: %s", name, value(fields[name]))
		}
	}
	if pool.Outputs != nil {
		m.addNodes(pool.Outputs.Nodes)
		m.note = "Read from the cloud on " + words.Time(pool.Outputs.ObservedAt) + "."
	}
	return m
}

// addNodes lists a few nodes, starting with those that take no pods.
func (m *message) addNodes(nodes []spec.Node) {
	const shown = 10
	var idle, others []string
	for _, node := range nodes {
		facts := []string{words.Readiness(node), node.KubeletVersion}
		if node.Cordoned {
			facts = append(facts, "cordoned")
		}
		facts = slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
		line := strings.TrimSuffix("Node "+node.Name+": "+strings.Join(facts, ", "), ": ")
		if node.Cordoned || node.Ready != nil && !*node.Ready {
			idle = append(idle, line)
		} else {
			others = append(others, line)
		}
	}
	m.lines = append(m.lines, append(idle, others...)[:min(len(nodes), shown)]...)
	if len(nodes) > shown {
		m.addf("… and %d more", len(nodes)-shown)
	}
}

// commonFirst puts a spec's top fields before those, such as labels, that may be too many to show.
func commonFirst(a, b string) int {
	return cmp.Or(cmp.Compare(min(strings.Count(a, "."), 1), min(strings.Count(b, "."), 1)), cmp.Compare(a, b))
}
