package gcp

import (
	"fmt"
	"maps"
	"math"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"poolkeeper/programs/schema"
)

const (
	day     = 24 * time.Hour
	week    = 7 * day
	forever = time.Duration(math.MaxInt64)
)

// valueLimit is GKE's limit on one value, on each item of a list, or on each key=value of a map.
type valueLimit struct {
	allows   func(string) bool
	expected string
}

// valueLimits are not in the schema, which every stored spec has to go on passing.
// A * stands for each field of an object.
var valueLimits = map[string]valueLimit{
	"maxPodsPerNode":                 {between(8, 256, ""), "8 to 256"},
	"networkConfig.podIpv4CidrBlock": {isBlockOrSize, "an IPv4 range such as 10.8.0.0/20, or a size such as /20"},
	podRange:                         {computeName.MatchString, computeNameRule},
	subnetwork: {matches(`^(.*projects/[^/]+/regions/[^/]+/subnetworks/)?[a-z][-a-z0-9]{0,62}$`),
		"a subnetwork's name or path"},

	"nodeConfig.diskSizeGb":     {between(10, 65536, ""), "10 to 65536"},
	"nodeConfig.maxRunDuration": {lasts(30*time.Second, 120*day), "30s to 120 days"},
	"nodeConfig.oauthScopes": {matches(`^https://\S+$`),
		"a scope's URL, or a short name such as cloud-platform"},
	"nodeConfig.resourceManagerTags": {matches(`^(tagKeys/\d+=tagValues/\d+|[^/=]+/[^/=]+=[^/]+)$`),
		"tagKeys/{id}: tagValues/{id}, or {parent}/{key}: {value}"},
	"nodeConfig.serviceAccount": {matches(`^(default|[^@\s]+@[^@\s]+)$`), "an email address, or default"},

	kubelet + ".containerLogMaxSize":                        {holds(10, 500), "10Mi to 500Mi"},
	kubelet + ".cpuCfsQuotaPeriod":                          {lasts(time.Millisecond, time.Second), "1ms to 1s"},
	kubelet + ".crashLoopBackOff.maxContainerRestartPeriod": {lasts(time.Second, 5*time.Minute), "1s to 5m"},
	kubelet + ".evictionMinimumReclaim.*":                   {between(0, 10, "%"), "at most 10%"},
	kubelet + ".evictionSoft.imagefsAvailable":              {between(15, 100, "%"), "at least 15%"},
	kubelet + ".evictionSoft.imagefsInodesFree":             {between(5, 100, "%"), "at least 5%"},
	kubelet + ".evictionSoft.memoryAvailable":               {holds(100, math.Inf(1)), "at least 100Mi"},
	kubelet + ".evictionSoft.nodefsAvailable":               {between(10, 100, "%"), "at least 10%"},
	kubelet + ".evictionSoft.nodefsInodesFree":              {between(5, 50, "%"), "5% to 50%"},
	kubelet + ".evictionSoft.pidAvailable":                  {between(10, 100, "%"), "at least 10%"},
	kubelet + ".evictionSoftGracePeriod.*":                  {lasts(0, forever), "a duration such as 30s"},
	kubelet + ".imageMaximumGcAge":                          {lasts(0, forever), "a duration such as 12h"},
	kubelet + ".imageMinimumGcAge":                          {lasts(1, 2*time.Minute), "a duration of up to 2m"},
	kubelet + ".podPidsLimit":                               {zeroOr(between(1024, 1<<22-1, "")), "1024 to 4194303"},

	"upgradeSettings.blueGreenSettings.nodePoolSoakDuration": {lasts(0, week), "at most 7 days, which is 604800s"},
	autoscaledRollout + ".waitForDrainDuration":              {lasts(0, week), "at most 7 days, which is 604800s"},
}

func checkValues(settings properties) (problems schema.Problems) {
	for _, key := range slices.Sorted(maps.Keys(valueLimits)) {
		paths := []string{key}
		if parent, each := strings.CutSuffix(key, ".*"); each {
			paths = prefixed(parent+".", strings.Join(slices.Sorted(maps.Keys(object(settings, parent))), " "))
		}
		for _, path := range paths {
			for _, text := range textsOf(valueAt(settings, path)) {
				if limit := valueLimits[key]; !limit.allows(text) {
					problems.Addf("gcp."+path, "GKE refuses %.80s: expected %s", text, limit.expected)
				}
			}
		}
	}
	return problems
}

func textsOf(value any) (texts []string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			texts = append(texts, textsOf(item)...)
		}
	case properties:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			texts = append(texts, fmt.Sprint(key, "=", value[key]))
		}
	case float64:
		return []string{strconv.FormatFloat(value, 'f', -1, 64)}
	case string:
		return []string{value}
	}
	return texts
}

func matches(pattern string) func(string) bool { return regexp.MustCompile(pattern).MatchString }

func zeroOr(allows func(string) bool) func(string) bool {
	return func(text string) bool { return text == "0" || allows(text) }
}

func between(least, most float64, unit string) func(string) bool {
	return func(text string) bool {
		digits, hasUnit := strings.CutSuffix(text, unit)
		number, err := strconv.ParseFloat(digits, 64)
		return hasUnit && err == nil && least <= number && number <= most
	}
}

// holds takes its bounds in MiB.
func holds(least, most float64) func(string) bool {
	return func(text string) bool {
		return between(least*1024, most*1024, "Ki")(text) || between(least, most, "Mi")(text) ||
			between(least/1024, most/1024, "Gi")(text)
	}
}

func lasts(least, most time.Duration) func(string) bool {
	return func(text string) bool {
		duration, err := time.ParseDuration(text)
		return err == nil && least <= duration && duration <= most
	}
}

func isBlockOrSize(text string) bool {
	if strings.HasPrefix(text, "/") {
		text = "10.0.0.0" + text
	}
	block, err := netip.ParsePrefix(text)
	return err == nil && block.Addr().Is4()
}
