package web

import (
	"strings"

	"poolkeeper/programs"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks"
	"poolkeeper/stacks/api"
	"poolkeeper/web/form"
)

// importer is the form that previews adopting a pool which the cloud already has.
func (v *visit) importer() error {
	cluster, err := v.service.Cluster(v.session.Caller, v.r.PathValue("cluster"))
	if err != nil {
		return err
	}
	name, team := v.ownerFields()
	id := &form.Field{
		Kind: form.Input, Path: "id", Label: "ID in the cloud", Value: strings.TrimSpace(v.param("id")),
		Help: "Written as " + programs.For(cluster.Provider).IDFormat + ".",
	}
	var failure error
	if v.posted() {
		failure = v.submit(stacks.Submission{
			Cluster: cluster.Name, Pool: name.Value, Team: team.Value, Action: api.ActionImport,
			Body: spec.MustJSON(api.Import{ID: id.Value}), DryRun: true,
		})
		if failure == nil {
			return nil
		}
	}
	attachErrors(v.problems(failure), id, name, team)
	return v.show("import", "Import a pool", struct {
		Cluster        api.Cluster
		ID, Name, Team *form.Field
	}{cluster, id, name, team}, failure)
}
