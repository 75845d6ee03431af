package sandbox

import (
	"regexp"
	"strings"
)

var gkeInputs = schema{
	"cluster":                {is: text | required | replaces},
	"project":                {is: text | computed | replaces},
	"location":               {is: text | computed | replaces},
	"name":                   {is: text | computed | replaces},
	"namePrefix":             {is: text | computed | replaces, server: ""},
	"initialNodeCount":       {is: integer | computed | replaces},
	"nodeCount":              {is: integer | computed | bounded},
	"nodeLocations":          {is: set | computed},
	"version":                {is: text | computed, server: "1.33.5-gke.1080000"},
	"maxPodsPerNode":         {is: integer | computed | replaces, server: 110.0},
	"deletionPolicy":         {is: text | computed | local, enum: []string{"DELETE", "PREVENT", "ABANDON"}},
	"ignoreNodeCountChanges": {is: boolean | local},
	"queuedProvisioning":     {is: object | replaces, fields: schema{"enabled": {is: boolean | required}}},
	"nodeConfig":             {is: object | computed | open, server: props{}, fields: gkeNodeConfig},
	"autoscaling": {is: object, fields: schema{
		"minNodeCount":      {is: integer | bounded},
		"maxNodeCount":      {is: integer | bounded},
		"totalMinNodeCount": {is: integer | bounded},
		"totalMaxNodeCount": {is: integer | bounded},
		"locationPolicy":    {is: text | computed, server: "BALANCED", enum: []string{"BALANCED", "ANY"}},
	}},
	"management": {is: object | computed, server: props{"autoRepair": true, "autoUpgrade": true}, fields: schema{
		"autoRepair":  {is: boolean, fallback: true},
		"autoUpgrade": {is: boolean, fallback: true},
	}},
	"upgradeSettings": {is: object | computed, server: props{"strategy": "SURGE", "maxSurge": 1.0}, fields: schema{
		"strategy":          {is: text, fallback: "SURGE", enum: []string{"SURGE", "BLUE_GREEN"}},
		"maxSurge":          {is: integer | computed | bounded},
		"maxUnavailable":    {is: integer | computed | bounded},
		"blueGreenSettings": {is: object | computed | open},
	}},
	"placementPolicy": {is: object | pinned, fields: schema{
		"type":        {is: text | required | unsent},
		"policyName":  {is: text | replaces},
		"tpuTopology": {is: text | unsent},
	}},
	"networkConfig": {is: object | computed | open, server: props{}, fields: schema{
		"enablePrivateNodes": {is: boolean | computed},
		"createPodRange":     {is: boolean | replaces},
		"podRange":           {is: text | computed | replaces, server: "gke-sandbox-pods"},
		"podIpv4CidrBlock":   {is: text | computed | replaces, server: "10.4.0.0/14"},
		"subnetwork": {is: text | computed | replaces, server: gkeSubnetworks + "default",
			fold: lastSegment},
		"additionalNodeNetworkConfigs": {is: list | open | computed | replaces},
		"additionalPodNetworkConfigs":  {is: list | open | replaces},
		"podCidrOverprovisionConfig": {is: object | computed | pinned,
			fields: schema{"disabled": {is: boolean | required | unsent}}},
	}},
	"nodeDrainConfigs": {is: list | computed, fields: schema{
		"respectPdbDuringNodePoolDeletion": {is: boolean},
		"graceTerminationDuration":         {is: text},
		"pdbTimeoutDuration":               {is: text},
	}},
	"maintenancePolicies": {is: list, fields: schema{
		"exclusionUntilEndOfSupports": {is: list, fields: schema{
			"enabled":   {is: boolean},
			"startTime": {is: text | computed},
			"endTime":   {is: text | computed},
		}},
	}},
}

// gkeNodeConfig leaves out the fields that simply update in place.
var gkeNodeConfig = schema{
	"machineType":    {is: text | computed, server: "e2-medium"},
	"diskSizeGb":     {is: integer | computed | bounded, min: 10, server: 100.0},
	"diskType":       {is: text | computed, server: "pd-balanced"},
	"imageType":      {is: text | computed, server: "COS_CONTAINERD", fold: strings.ToUpper},
	"labels":         {is: dictionary | computed},
	"resourceLabels": {is: dictionary, serverKeys: regexp.MustCompile(`^goog-gke-`)},
	"taints": {is: list, fields: taintFields(field{
		is: text | required, enum: []string{"NO_SCHEDULE", "PREFER_NO_SCHEDULE", "NO_EXECUTE"},
	})},
	"effectiveTaints":        {is: list | open | computed},
	"loggingVariant":         {is: text | computed, server: "DEFAULT", enum: []string{"DEFAULT", "MAX_THROUGHPUT"}},
	"workloadMetadataConfig": {is: object | open | computed},
	"confidentialNodes": {is: object | open | computed,
		fields: schema{"confidentialInstanceType": {is: text | replaces}}},
	"windowsNodeConfig": {is: object | open | computed},
	"bootDisk": {is: object | computed, fields: schema{
		"diskType":              {is: text | computed},
		"sizeGb":                {is: integer | computed | bounded, min: 10},
		"provisionedIops":       {is: integer | computed},
		"provisionedThroughput": {is: integer | computed},
	}},
	"kubeletConfig": {is: object | open | computed, server: props{}, fields: schema{
		"cpuManagerPolicy":                   {is: text, enum: []string{"static", "none", ""}},
		"cpuCfsQuota":                        {is: boolean},
		"cpuCfsQuotaPeriod":                  {is: text},
		"maxParallelImagePulls":              {is: integer | computed, server: 2.0},
		"podPidsLimit":                       {is: integer},
		"insecureKubeletReadonlyPortEnabled": {is: text | computed, server: "FALSE", enum: []string{"TRUE", "FALSE"}},
	}},

	"spot":           {is: boolean | replaces, fallback: false},
	"preemptible":    {is: boolean | replaces, fallback: false},
	"serviceAccount": {is: text | computed | replaces, server: "default"},
	"oauthScopes":    {is: set | computed | replaces},
	"metadata": {is: dictionary | computed | replaces,
		server: props{"disable-legacy-endpoints": "true"}},
	"minCpuPlatform":            {is: text | computed | replaces},
	"localSsdCount":             {is: integer | computed | replaces | bounded},
	"flexStart":                 {is: boolean | replaces},
	"maxRunDuration":            {is: text | replaces},
	"localSsdEncryptionMode":    {is: text | replaces},
	"bootDiskKmsKey":            {is: text | replaces},
	"nodeGroup":                 {is: text | replaces},
	"enableConfidentialStorage": {is: boolean | replaces},
	"guestAccelerators": {is: list | open | computed | replaces,
		fields: schema{"gpuPartitionSize": {is: text}}},
	"secondaryBootDisks":             {is: list | open | replaces},
	"ephemeralStorageConfig":         {is: object | open | replaces},
	"ephemeralStorageLocalSsdConfig": {is: object | open | replaces},
	"localNvmeSsdBlockConfig":        {is: object | open | replaces},
	"sandboxConfig":                  {is: object | open | replaces},
	"advancedMachineFeatures": {is: object | open | pinned, fields: schema{
		"threadsPerCore":             {is: integer | required | replaces},
		"enableNestedVirtualization": {is: boolean | replaces},
		"performanceMonitoringUnit":  {is: text | unsent},
	}},
	"reservationAffinity": {is: object | open | replaces},
	"soleTenantConfig": {is: object | pinned, fields: schema{
		"nodeAffinities": {is: list | open | required | replaces},
		"minNodeCpus":    {is: integer | unsent},
	}},
	"hostMaintenancePolicy": {is: object | open | replaces},
	"shieldedInstanceConfig": {is: object | computed | replaces, server: props{}, fields: schema{
		"enableSecureBoot":          {is: boolean, fallback: false},
		"enableIntegrityMonitoring": {is: boolean, fallback: true, server: true},
	}},
}
