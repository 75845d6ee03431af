package render

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/words"
)

// Pools is a table of pools.
func Pools(pools []api.Pool) string {
	return Table("POOL TEAM PROVIDER STATUS MACHINE SIZE CURRENT READY DRIFT EXPIRES", pools, func(p api.Pool) []string {
		var machine, current, ready, expires string
		if p.Spec != nil {
			machine = p.Spec.MachineType
		}
		if p.Outputs != nil {
			current = strconv.Itoa(p.Outputs.CurrentSize)
			if p.Outputs.ReadySize != nil {
				ready = strconv.Itoa(*p.Outputs.ReadySize)
			}
		}
		if p.Expiry != nil {
			expires = timestamp(p.Expiry.At)
		}
		var drifted []string
		for _, c := range p.Drift {
			drifted = append(drifted, c.Field)
		}
		return []string{
			p.Cluster + "/" + p.Name, p.Team, p.Provider + sandboxMark(p.Sandbox), string(p.Status), machine,
			desiredSize(p), current, ready, strings.Join(drifted, ","), expires,
		}
	})
}

func desiredSize(p api.Pool) (size string) {
	if p.Spec == nil {
		return ""
	}
	switch s := p.Spec.With(p.Override); {
	case s.Autoscaling != nil:
		size = fmt.Sprintf("%d-%d", s.Autoscaling.Min, s.Autoscaling.Max)
	case s.Size != nil:
		size = strconv.Itoa(*s.Size)
	}
	switch {
	case p.Override == nil:
		return size
	case p.Override.Scheduled:
		return size + " (scheduled)"
	}
	return size + " (override)"
}

// Runs is a table of runs.
func Runs(runs []api.Run) string {
	return Table("RUN POOL KIND STATUS BY CREATED", runs, func(r api.Run) []string {
		return []string{r.ID, Subject(r), string(r.Kind), string(r.Status), words.Requester(r), timestamp(r.CreatedAt)}
	})
}

// Tokens is a table of tokens.
func Tokens(tokens []api.Token) string {
	return Table("NAME GRANTS EXPIRES REVOKED OWNER HELD", tokens, func(t api.Token) []string {
		return []string{t.Name, Grants(t.Grants), timestamp(t.ExpiresAt), timestamp(t.RevokedAt),
			t.Owner, map[bool]string{true: "held"}[t.Held]}
	})
}

// Grants writes grants as poolctl token create takes them.
func Grants(grants []access.Grant) string {
	words := make([]string, len(grants))
	for i, g := range grants {
		words[i] = fmt.Sprintf("%s:%s:%s", g.Role, g.Team, g.Cluster)
	}
	return strings.Join(words, " ")
}

func timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}
