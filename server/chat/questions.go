package chat

import (
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/words"
)

// question asks again before a deletion or a replacement and, where there are two ways to replace, which to take.
func question(preview *api.Run, cluster api.Cluster) message {
	m := message{title: about("Are you sure", preview), note: "This cannot be undone. To keep the pool, press nothing."}
	m.buttons = []button{
		{click{actionDestroy, preview.ID}, "Yes, " + string(preview.Plan.Action) + " " + preview.Pool, "danger"},
	}
	switch {
	case preview.Plan.Action != spec.ActionReplace:
	case cluster.Kubeconfig:
		m.addf("Surge (recommended): %s.", words.ReplaceEffect(api.Surge))
		m.addf("Recreate: %s.", words.ReplaceEffect(api.Recreate))
		m.buttons = []button{
			{click{actionSurge, preview.ID}, "Surge " + preview.Pool, "primary"},
			{click{actionDestroy, preview.ID}, "Recreate " + preview.Pool, "danger"},
		}
	default:
		m.addf("%s", words.NoSurge)
		preview = replacedBy(api.Recreate, *preview)
	}
	m.addPlan(preview)
	return m
}

func controlPlaneQuestion(preview *api.Run, way api.Replace) message {
	m := message{title: about("Are you sure", preview), note: "Go on only if the cluster can spare them."}
	m.addf("⚠ This takes nodes away from the cluster's CONTROL PLANE.")
	m.addPlan(replacedBy(way, *preview))
	yes := actionShrink
	if way == api.Surge {
		yes = actionSurgeAndShrink
	}
	m.buttons = []button{{click{yes, preview.ID}, "Yes, remove control-plane nodes", "danger"}}
	return m
}

// replacedBy is a preview as it reads once the way to replace is settled.
func replacedBy(way api.Replace, preview api.Run) *api.Run {
	preview.Request.Replace = way
	return &preview
}
