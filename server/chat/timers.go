package chat

import (
	"context"
	"strings"

	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
	"poolkeeper/server/chat/grammar"
	"poolkeeper/stacks"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/words"
)

func (t *turn) schedule(ctx context.Context, c grammar.Command, pool *api.Pool) (message, error) {
	var schedules []spec.Schedule
	if pool.Spec != nil {
		schedules = pool.Spec.Schedules
	}
	if len(c.Args) == 0 && !c.Reset {
		return scheduleList(pool, schedules), nil
	}
	schedules, err := c.Reschedule(schedules)
	if err != nil {
		return message{}, err
	}
	patch := struct {
		Schedules []spec.Schedule `json:"schedules"`
	}{}
	if len(schedules) > 0 {
		patch.Schedules = schedules // Otherwise null, which takes the field out.
	}
	// The patch holds the whole list, so it must not land on top of someone else's.
	return t.submit(ctx, stacks.Submission{
		Cluster: pool.Cluster, Pool: pool.Name, Action: api.ActionPatch, Body: spec.MustJSON(patch),
		IfVersion: pool.Version(),
	})
}

func scheduleList(pool *api.Pool, schedules []spec.Schedule) message {
	m := message{title: "Schedules of " + address(pool.Cluster, pool.Name, pool.Sandbox)}
	if len(schedules) == 0 {
		m.addf("It has none. This plans one:")
		m.addf(`/pool schedule %s/%s cron="0 20 * * MON-FRI" timeZone=Europe/Paris size=0`, pool.Cluster, pool.Name)
		return m
	}
	m.addSchedules(pool)
	m.note = "remove=1 takes one away, and clear all of them."
	return m
}

func (m *message) addSchedules(pool *api.Pool) {
	if pool.NextFiring != nil {
		m.addf("Next: %s", words.Firing(*pool.NextFiring))
	}
	for i, schedule := range pool.Spec.Schedules {
		m.addf("Schedule %d: %s", i+1, words.Schedule(schedule))
	}
}

func (t *turn) extend(ctx context.Context, c grammar.Command, pool *api.Pool) (message, error) {
	body, err := c.Args.Body(schema.Of[api.Extend]())
	if err == nil {
		pool, err = t.service.Extend(ctx, t.caller, pool.Cluster, pool.Name, body, "")
	}
	if err != nil {
		return message{}, err
	}
	m := message{title: "Extended " + address(pool.Cluster, pool.Name, pool.Sandbox)}
	m.addExpiry(pool)
	return m, nil
}

func (m *message) addExpiry(pool *api.Pool) {
	switch expiry := pool.Expiry; {
	case pool.TimersHeld != "":
		m.addf("⚠ %s An admin can release them.", words.Held(*pool))
	case expiry == nil:
	case expiry.Warned:
		m.addf("⚠ It %s on %s. To keep it: /pool extend %s/%s",
			strings.ToUpper(words.ExpiryEffect(*pool)), words.Time(expiry.At), pool.Cluster, pool.Name)
	default:
		m.addf("It expires on %s.", words.Time(expiry.At))
	}
}
