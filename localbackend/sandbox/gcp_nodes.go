package sandbox

import (
	"regexp"
	"slices"
	"strings"
)

const gVisorKey = "sandbox.gke.io/runtime"

var gkeNetworkTag = regexp.MustCompile(`^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$`)

// checkGKENodes holds the limits on the declared node config that only the API checks.
func checkGKENodes(config props) error {
	for key := range asProps(config["labels"]) {
		if strings.HasPrefix(key, "node-role.kubernetes.io/") {
			return gkeBadRequest("Applying kubernetes label is not allowed: " + key)
		}
	}
	for _, tag := range asList(config["tags"]) {
		if !gkeNetworkTag.MatchString(asText(tag)) {
			return gkeBadRequest("Invalid network tag " + asText(tag))
		}
	}
	if asProps(config["labels"])[gVisorKey] != nil || hasGKETaint(config, gVisorKey) {
		return gkeBadRequest("Node labels and taints with key " + gVisorKey +
			" are managed by GKE and must not be manually specified")
	}
	return nil
}

// updateGKENodes checks what an update sends, and applies what follows from it.
func updateGKENodes(u update) error {
	state, planned := asProps(u.state["nodeConfig"]), asProps(u.planned["nodeConfig"])
	after := asProps(u.after["nodeConfig"])
	sent := props{}
	for _, name := range []string{"labels", "tags", "taints"} {
		if fingerprint(state[name]) != fingerprint(planned[name]) {
			sent[name] = planned[name]
		}
	}
	for older, newer := range gkeDiskNames {
		if value := asProps(planned["bootDisk"])[newer]; value != asProps(state["bootDisk"])[newer] && !isZero(value) {
			after[older] = value
		}
	}
	return checkGKENodes(sent)
}

// gkeDiskNames are the boot disk's settings in the node config, and their names in its bootDisk.
var gkeDiskNames = map[string]string{"diskSizeGb": "sizeGb", "diskType": "diskType"}

// completeGKENodes adds what the provider and GKE add to a new pool's node config.
func completeGKENodes(config props) {
	if !isZero(config["guestAccelerators"]) {
		addGKETaint(config, "nvidia.com/gpu", "present")
	}
	for older, newer := range gkeDiskNames {
		if value := asProps(config["bootDisk"])[newer]; !isZero(value) {
			config[older] = value
		}
	}
	for i, scope := range asList(config["oauthScopes"]) {
		if scope == "cloud-platform" { // The commonest of the short names.
			asList(config["oauthScopes"])[i] = "https://www.googleapis.com/auth/cloud-platform"
		}
	}
}

// deriveGKENodes keeps up what GKE reports whatever was sent.
func deriveGKENodes(config props) {
	if config["sandboxConfig"] != nil {
		addGKETaint(config, gVisorKey, "gvisor")
	}
	disk := props{}
	for older, newer := range gkeDiskNames {
		disk[newer] = config[older]
	}
	config["bootDisk"] = merged(asProps(config["bootDisk"]), disk)
	put(config, "effectiveTaints", config["taints"])
}

func hasGKETaint(config props, key string) bool {
	return slices.ContainsFunc(asList(config["taints"]), func(taint any) bool { return asProps(taint)["key"] == key })
}

func addGKETaint(config props, key, value string) {
	if !hasGKETaint(config, key) {
		config["taints"] = append(asList(config["taints"]), props{"key": key, "value": value, "effect": "NO_SCHEDULE"})
	}
}
