package gcp

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"time"

	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
)

var unsafeSysctl = regexp.MustCompile(`^(kernel\.(shm|msg)|kernel\.sem$|fs\.mqueue\.|net\.)`)

// checkKubelet holds the limits that tie one of the kubelet's settings to another.
func checkKubelet(b block, k kubeletAdditions) (problems schema.Problems) {
	const at = "gcp." + kubelet + "."
	for _, name := range k.AllowedUnsafeSysctls {
		if !unsafeSysctl.MatchString(name) {
			problems.Addf(at+"allowedUnsafeSysctls",
				"%q is in none of kernel.shm*, kernel.msg*, kernel.sem, fs.mqueue.* and net.*", name)
		}
	}
	if low, high := cmp.Or(k.ImageGcLowThresholdPercent, 80), cmp.Or(k.ImageGcHighThresholdPercent, 85); low >= high {
		problems.Addf(at+"imageGcLowThresholdPercent", "%d must be below imageGcHighThresholdPercent (%d)", low, high)
	}
	youngest, _ := time.ParseDuration(cmp.Or(k.ImageMinimumGcAge, "2m"))
	if oldest, _ := time.ParseDuration(k.ImageMaximumGcAge); oldest > 0 && oldest <= youngest {
		problems.Addf(at+"imageMaximumGcAge", "must be above imageMinimumGcAge (%s), or 0s", youngest)
	}
	periods := spec.Flatten(spec.MustJSON(k.EvictionSoftGracePeriod))
	for _, signal := range slices.Sorted(maps.Keys(spec.Flatten(spec.MustJSON(k.EvictionSoft)))) {
		if periods[signal] == nil {
			problems.Addf(at+"evictionSoft."+signal, "needs evictionSoftGracePeriod.%s", signal)
		}
	}
	switch config, total := valueOf(b.NodeConfig), k.ShutdownGracePeriodSeconds; {
	case total != 0 && total != 30 && total != 120:
		problems.Addf(at+"shutdownGracePeriodSeconds", "expected 0, 30 or 120")
	case total != 0 && !valueOf(config.Spot) && !valueOf(config.Preemptible):
		problems.Addf(at+"shutdownGracePeriodSeconds", "applies only to Spot VMs")
	case k.ShutdownGracePeriodCriticalPodsSeconds > total:
		problems.Addf(at+"shutdownGracePeriodCriticalPodsSeconds", "must not be above shutdownGracePeriodSeconds (%d)",
			total)
	}
	return problems
}

func checkSwap(settings properties, c swapConfig) (problems schema.Problems) {
	const field = "gcp." + swap
	profiles := 0
	for _, given := range []bool{
		c.BootDiskProfile != nil, c.DedicatedLocalSsdProfile != nil, c.EphemeralLocalSsdProfile != nil,
	} {
		if given {
			profiles++
		}
	}
	size := valueOf(cmp.Or(c.BootDiskProfile, c.EphemeralLocalSsdProfile))
	switch {
	case profiles > 1:
		problems.Addf(field, "give only one of the three profiles")
	case valueAt(settings, swap+".enabled") == false && (profiles > 0 || c.EncryptionConfig.Disabled):
		problems.Addf(field, "its other settings need enabled: true")
	case size.SwapSizeGib > 0 && size.SwapSizePercent > 0:
		problems.Addf(field, "give either swapSizeGib or swapSizePercent")
	}
	return problems
}
