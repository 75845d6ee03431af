package gcp

import (
	"maps"
	"slices"
	"strings"

	"poolkeeper/programs/schema"
)

// GKE documents these lists, and adds to them from time to time.
var (
	diskTypes  = []string{"pd-standard", "pd-balanced", "pd-ssd", "pd-extreme", "hyperdisk-balanced"}
	imageTypes = []string{"COS_CONTAINERD", "UBUNTU_CONTAINERD", "WINDOWS_LTSC_CONTAINERD"}
	sysctls    = slices.Concat(
		prefixed("fs.", "aio-max-nr file-max inotify.max_user_instances inotify.max_user_watches nr_open"),
		prefixed("kernel.", "core_pattern dmesg_restrict keys.maxbytes keys.maxkeys kptr_restrict perf_event_paranoid"),
		prefixed("kernel.", "sched_rt_runtime_us shmall shmmax shmmni softlockup_panic sysrq yama.ptrace_scope"),
		prefixed("net.core.", "busy_poll busy_read netdev_max_backlog optmem_max somaxconn"),
		prefixed("net.core.", "rmem_default rmem_max wmem_default wmem_max"),
		prefixed("net.ipv4.neigh.default.gc_thresh", "1 2 3"),
		prefixed("net.ipv4.tcp_",
			"congestion_control ecn max_orphans max_tw_buckets mtu_probing rmem syn_retries tw_reuse wmem"),
		prefixed("net.netfilter.nf_conntrack_", "acct buckets max"),
		prefixed("net.netfilter.nf_conntrack_tcp_timeout_", "close_wait established time_wait"),
		prefixed("vm.dirty_", "background_bytes background_ratio bytes expire_centisecs ratio writeback_centisecs"),
		prefixed("vm.", "max_map_count min_free_kbytes overcommit_memory overcommit_ratio"),
		prefixed("vm.", "swappiness vfs_cache_pressure watermark_scale_factor"),
	)
)

func prefixed(prefix, names string) (all []string) {
	for name := range strings.FieldsSeq(names) {
		all = append(all, prefix+name)
	}
	return all
}

// checkUntried keeps a pool from being deleted for a name that is in none of those lists, and that GKE has not
// accepted for it either. Each of these settings changes in place, which is how to try a newer name safely.
func checkUntried(want, have properties) (problems schema.Problems) {
	refuse := func(path, name string, known []string) {
		problems.Addf("gcp."+path,
			"GKE may refuse %s once the old pool is gone: set it in a request of its own first%s",
			name, schema.Suggest(name, known))
	}
	for _, field := range []struct {
		path  string
		known []string
	}{{"nodeConfig.diskType", diskTypes}, {"nodeConfig.bootDisk.diskType", diskTypes},
		{"nodeConfig.imageType", imageTypes}} {
		name, _ := valueAt(want, field.path).(string)
		accepted, _ := valueAt(have, field.path).(string)
		isName := func(known string) bool { return strings.EqualFold(known, name) }
		if name != "" && !isName(accepted) && !slices.ContainsFunc(field.known, isName) {
			refuse(field.path, name, field.known)
		}
	}
	const path = linux + ".sysctls"
	for _, name := range slices.Sorted(maps.Keys(object(want, path))) {
		if object(have, path)[name] == nil && !slices.Contains(sysctls, name) {
			refuse(path+"."+name, name, sysctls)
		}
	}
	return problems
}
