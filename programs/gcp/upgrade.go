package gcp

import (
	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
)

// shortLived is the strategy that GKE gives to nodes that end by themselves. The provider refuses it as an input.
const shortLived = "SHORT_LIVED"

func isShortLived(settings properties) bool {
	return valueAt(settings, "upgradeSettings.strategy") == shortLived
}

// endsByItself reports whether GKE obtains the nodes for a limited time.
func endsByItself(settings properties) bool {
	return valueAt(settings, "nodeConfig.flexStart") == true || valueAt(settings, "queuedProvisioning.enabled") == true
}

// completeUpgradeOf leaves the strategy to GKE wherever that may be the short-lived one, unless the spec names another.
func completeUpgradeOf(settings properties, live *cloud.Live) {
	switch named := settings["upgradeSettings"] != nil; {
	case named:
	case live == nil && endsByItself(settings):
		return
	case live != nil && isShortLived(propertiesOf(live.Spec.Block)):
		settings["upgradeSettings"] = properties{"strategy": shortLived}
	}
	completeUpgrade(ensure(settings, "upgradeSettings"))
}

// completeUpgrade spells out GKE's defaults, so that removing a setting restores them.
func completeUpgrade(upgrade properties) {
	setDefault(upgrade, "strategy", "SURGE")
	switch upgrade["strategy"] {
	case "SURGE":
		setDefault(upgrade, "maxSurge", 1)
		setDefault(upgrade, "maxUnavailable", 0)
	case "BLUE_GREEN":
		blueGreen := ensure(upgrade, "blueGreenSettings")
		setDefault(blueGreen, "nodePoolSoakDuration", "3600s")
		if blueGreen["autoscaledRolloutPolicy"] != nil {
			return
		}
		batches := ensure(blueGreen, "standardRolloutPolicy")
		setDefault(batches, "batchSoakDuration", "0s")
		if batches["batchPercentage"] == nil {
			setDefault(batches, "batchNodeCount", 1)
		}
	}
}

// completeAutoscaledRollout gives an empty policy something to say, so that it is not pruned.
func completeAutoscaledRollout(settings properties) {
	setDefault(object(settings, autoscaledRollout), "waitForDrainDuration", "259200s")
}

// observeUpgrade keeps the settings of the strategy in use. The provider reports those of all.
func observeUpgrade(settings properties) {
	completeAutoscaledRollout(settings)
	upgrade := ensure(settings, "upgradeSettings")
	if len(upgrade) == 0 {
		upgrade["maxSurge"] = 1 // Some old pools have no settings, and get the usual surge.
	}
	if upgrade["strategy"] == nil || upgrade["strategy"] == "" {
		upgrade["strategy"] = "SURGE"
	}
	if upgrade["strategy"] != "SURGE" {
		delete(upgrade, "maxSurge")
		delete(upgrade, "maxUnavailable")
	}
	if upgrade["strategy"] != "BLUE_GREEN" {
		delete(upgrade, "blueGreenSettings")
	}
}

// declareUpgrade leaves unchanged settings out of an update,
// since the defaults in them are ours and not what GKE holds.
func declareUpgrade(settings, have properties) {
	flat := func(p properties) spec.Fields { return spec.Flatten(spec.MustJSON(object(p, "upgradeSettings"))) }
	if len(flat(settings).Changed(flat(have))) == 0 {
		delete(settings, "upgradeSettings")
	}
	if batches := object(settings, rollout); batches != nil {
		// The provider would keep the other way of giving a batch's size, and send both.
		setDefault(batches, "batchNodeCount", 0)
		setDefault(batches, "batchPercentage", 0)
	}
}
