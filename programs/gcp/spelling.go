package gcp

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"poolkeeper/programs/schema"
)

const scopePrefix = "https://www.googleapis.com/auth/"

// shortScopes are the short names that the provider takes, with the ends of the URLs that it sends for them.
var shortScopes = map[string]string{
	"bigquery": "bigquery", "cloud-platform": "cloud-platform", "datastore": "datastore",
	"pubsub": "pubsub", "taskqueue": "taskqueue",
	"cloud-source-repos": "source.full_control", "cloud-source-repos-ro": "source.read_only",
	"compute-ro": "compute.readonly", "compute-rw": "compute",
	"logging-write": "logging.write", "trace": "trace.append",
	"monitoring": "monitoring", "monitoring-read": "monitoring.read", "monitoring-write": "monitoring.write",
	"service-control": "servicecontrol", "service-management": "service.management.readonly",
	"sql": "sqlservice", "sql-admin": "sqlservice.admin",
	"storage-full": "devstorage.full_control", "storage-ro": "devstorage.read_only",
	"storage-rw":      "devstorage.read_write",
	"useraccounts-ro": "cloud.useraccounts.readonly", "useraccounts-rw": "cloud.useraccounts",
	"userinfo-email": "userinfo.email",
}

// spellAsGKE rewrites the values of which GKE reports only one spelling.
func spellAsGKE(settings properties) {
	config := object(settings, "nodeConfig")
	if image, ok := config["imageType"].(string); ok {
		config["imageType"] = strings.ToUpper(image)
	}
	given, _ := config["oauthScopes"].([]any)
	var scopes []any
	for _, scope := range given {
		if end, short := shortScopes[fmt.Sprint(scope)]; short {
			scope = scopePrefix + end
		}
		if !slices.Contains(scopes, scope) {
			scopes = append(scopes, scope)
		}
	}
	if scopes != nil {
		config["oauthScopes"] = scopes
	}
}

// sameMeaning tells whether GKE's spelling of a value means what ours does. It goes by the
// end of the field's path, or of its object's.
var sameMeaning = map[string]func(ours, gkes string) bool{
	".network": sameResource, ".subnetwork": sameResource, "guestAccelerators.type": sameResource,
	".gpuSharingStrategy": strings.EqualFold,
	".podIpv4CidrBlock": func(ours, gkes string) bool {
		return strings.HasPrefix(ours, "/") && strings.HasSuffix(gkes, ours)
	},
	"Period": sameDuration, "GcAge": sameDuration, ".dialTimeout": sameDuration,
}

// sameResource compares a name, a path or a URL with another.
func sameResource(a, b string) bool {
	return strings.HasSuffix(a, "/"+b) || strings.HasSuffix(b, "/"+a)
}

func sameDuration(a, b string) bool {
	first, errA := time.ParseDuration(a)
	second, errB := time.ParseDuration(b)
	return errA == nil && errB == nil && first == second
}

// respell returns want with GKE's spelling of each value that the pool already has.
func respell(path string, want, have any, s *schema.Schema) any {
	switch want := want.(type) {
	case properties:
		have, _ := have.(properties)
		for name, property := range s.Properties {
			if want[name] != nil {
				want[name] = respell(schema.Join(path, name), want[name], have[name], property)
			}
		}
	case []any:
		have, _ := have.([]any)
		for i := range min(len(want), len(have)) {
			want[i] = respell(path, want[i], have[i], s.Items)
		}
	case string:
		gkes, _ := have.(string)
		for end, same := range sameMeaning {
			if (strings.HasSuffix(path, end) || strings.HasSuffix(parentOf(path), end)) && same(want, gkes) {
				return gkes
			}
		}
	}
	return want
}

// spellAsPool returns settings as an existing pool would report them.
func spellAsPool(settings, have properties) properties {
	const tier = "networkConfig.networkPerformanceConfig.totalEgressBandwidthTier"
	asked := valueAt(settings, tier)
	settings = pruneFields(settings, blockSchema(), unspecified)
	if isUnspecified(asked) && valueAt(have, tier) != nil {
		setAt(settings, tier, asked) // This is how it is turned off.
	}
	respell("", settings, have, blockSchema())
	return settings
}

// isUnspecified matches the first value of each of the API's enums. GKE reports it as absent, or fills in another.
func isUnspecified(value any) bool {
	text, _ := value.(string)
	return strings.HasSuffix(text, "UNSPECIFIED")
}

// twins are the settings that have an older name and a newer one.
var (
	diskTwins = [][2]string{
		{"nodeConfig.diskSizeGb", "nodeConfig.bootDisk.sizeGb"},
		{"nodeConfig.diskType", "nodeConfig.bootDisk.diskType"},
	}
	twins = append([][2]string{{sandboxType, "nodeConfig.sandboxConfig.type"}}, diskTwins...)
)

// twinOf returns a setting's other name, or "".
func twinOf(path string) string {
	for _, names := range twins {
		if i := slices.Index(names[:], path); i >= 0 {
			return names[1-i]
		}
	}
	return ""
}

// fillTwins gives each setting that has two names under both.
func fillTwins(settings properties) {
	if sandbox := object(settings, "nodeConfig.sandboxConfig"); sandbox != nil {
		sandbox["sandboxType"], sandbox["type"] = "gvisor", "GVISOR" // There is no other.
	}
	fillDiskTwins(settings)
}

func fillDiskTwins(settings properties) {
	for _, names := range diskTwins {
		for i, path := range names {
			if value := valueAt(settings, path); value != nil && valueAt(settings, names[1-i]) == nil {
				setAt(settings, names[1-i], value)
			}
		}
	}
}

func checkTwins(settings properties) (problems schema.Problems) {
	for _, names := range twins {
		older, newer := valueAt(settings, names[0]), valueAt(settings, names[1])
		if older != nil && newer != nil && !strings.EqualFold(fmt.Sprint(older), fmt.Sprint(newer)) {
			problems.Addf("gcp."+names[1], "this is another name for gcp.%s, which is %v: give only one of them",
				names[0], older)
		}
	}
	return problems
}
