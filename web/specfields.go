package web

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"poolkeeper/programs"
	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/web/form"
)

var (
	fieldOrder = strings.Fields("key value effect cron timeZone size min max")
	warnings   = map[spec.Effect]string{spec.Replaces: "replaces the pool", spec.RollsNodes: "rolls the nodes"}
)

func specSchema(cluster api.Cluster) *schema.Schema { return programs.For(cluster.Provider).Schema }

// layOut draws a spec with what the cluster lets this visitor set.
func (v *visit) layOut(page *editorPage, doc form.Document, problems schema.Problems) {
	cluster := page.Cluster
	layout := form.Layout{Schema: specSchema(cluster), First: fieldOrder, Problems: problems}
	isAdmin := len(v.session.Teams(access.Admin, cluster.Name)) > 0
	if page.Pool != nil {
		isAdmin = v.session.Has(access.Admin, page.Pool.Team, cluster.Name)
	}
	if !isAdmin {
		layout.Locked = cluster.Guardrails.AdminFields
	}
	if page.Version != "" {
		rules := programs.For(cluster.Provider).Rules
		layout.Describe = func(f *form.Field) {
			if f.Kind != form.Group && !strings.Contains(f.Path, "[") {
				f.Warning = warnings[rules.For(f.Path).Effect]
			}
		}
	}
	page.Spec = layout.Fields(doc)
	v.offerMachines(page.Spec.Child("machineType"), cluster)
	if size, limit := page.Spec.Child("size"), cluster.Guardrails.MaxPoolSize; size != nil && limit != nil {
		size.Help += fmt.Sprintf(" This cluster allows up to %d.", *limit)
	}
	if teams := v.session.Teams(access.Operator, cluster.Name); !slices.Contains(teams, access.Any) {
		for _, team := range teams {
			page.Team.Choices = append(page.Team.Choices, form.Choice{Value: team, Label: team})
		}
	}
	if ttl := page.Spec.Child("ttl"); ttl != nil {
		ttl.Label = "Time to live"
	}
	layOutSchedules(page.Spec.Child("schedules"), page.Spec.Child("autoscaling") != nil)
	attachErrors(problems, page.Name, page.Team)
}

// ownerFields are the inputs that name a new pool and its team.
func (v *visit) ownerFields() (name, team *form.Field) {
	name = &form.Field{
		Kind: form.Input, Path: "pool", Label: "Name", Value: strings.TrimSpace(v.param("pool")), Help: spec.NameRule + ".",
	}
	team = &form.Field{Kind: form.Input, Path: "team", Label: "Team", Value: strings.TrimSpace(v.param("team")),
		Help: "The team that owns the pool."}
	return name, team
}

// attachErrors shows problems beside the fields that are no part of a document.
func attachErrors(problems schema.Problems, fields ...*form.Field) {
	for _, problem := range problems {
		for _, field := range fields {
			if problem.Field == field.Path {
				field.Errors = append(field.Errors, problem.Message)
			}
		}
	}
}

// layOutSchedules fits each schedule on one line, which leaves no room for help beside each input.
func layOutSchedules(list *form.Field, canAutoscale bool) {
	if list == nil {
		return
	}
	list.Help = "Each sets a size or autoscaling bounds, or goes back to this spec's size, until the next one fires. " +
		"Cron is minute, hour, day, month and weekday."
	for _, row := range list.Children {
		cron, zone, bounds, reset := row.Child("cron"), row.Child("timeZone"), row.Child("autoscaling"), row.Child("reset")
		if slices.Contains([]*form.Field{cron, zone, bounds, reset}, nil) {
			continue // Some of it is for admins only.
		}
		cron.Placeholder, zone.Placeholder, reset.Label = "0 20 * * MON-FRI", "Europe/Paris", "Back to spec"
		row.Errors = append(row.Errors, bounds.Errors...)
		row.Children = slices.DeleteFunc(row.Children, func(f *form.Field) bool { return f == bounds })
		if canAutoscale {
			row.Children = slices.Insert(row.Children, len(row.Children)-1, bounds.Children...)
		}
		for _, input := range row.Children {
			input.Help = ""
		}
	}
}

// offerMachines lists the machine types that are allowed or, if all are, suggests those with a price.
func (v *visit) offerMachines(field *form.Field, cluster api.Cluster) {
	c := v.service.Config()
	choices := func(names []string) (choices []form.Choice) {
		for _, name := range names {
			choice := form.Choice{Value: name, Label: name}
			if price, ok := v.service.Price(cluster.Name, name); ok {
				choice.Label = fmt.Sprintf("%s · %.2f %s a month", name, price, c.Currency)
			}
			choices = append(choices, choice)
		}
		return choices
	}
	switch allowed, configured := cluster.Guardrails.MachineTypes, c.Clusters[cluster.Name]; {
	case field == nil:
	case len(allowed) > 0:
		field.Offer(choices(allowed))
	case configured != nil:
		field.Suggestions = choices(slices.Sorted(maps.Keys(configured.Prices)))
	}
}
