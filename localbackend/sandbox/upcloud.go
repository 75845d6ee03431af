package sandbox

import (
	"regexp"
	"strings"
)

var upcloud = &provider{
	name:            "upcloud",
	clusterID:       "0dc10d00-0000-4000-8000-000000000001",
	clusterKey:      "cluster",
	pool:            upcloudNodeGroup,
	forbidden:       "Error: Access to the resource is forbidden. (type=FORBIDDEN, status=403)",
	notFound:        "Error: Node group %s not found. (type=NOT_FOUND, status=404)",
	nameTaken:       "Error: Node group %s already exists. (type=RESOURCE_ALREADY_EXISTS, status=409)",
	clusterNotFound: "Error: Cluster %s not found. (type=NOT_FOUND, status=404)",
	explain:         func(op string) string { return "Unable to " + op + " Kubernetes node group" },
	pluginFramework: true,
	deleteNeedsPool: true,
}

var (
	upcloudValue = regexp.MustCompile(`^(?s:.{0,255})$`)
	upcloudKey   = regexp.MustCompile("^[ -^`-~][ -~]*$") // printable, and no leading underscore
	upcloudTier  = field{is: text, fallback: "maxiops", enum: []string{"maxiops", "standard", "hdd"}}
	upcloudDisk  = schema{"storageSize": {is: integer | bounded, min: 1, max: 4096}, "storageTier": upcloudTier}
)

var upcloudNodeGroup = &kind{
	token:        "upcloud:index/kubernetesNodeGroup:KubernetesNodeGroup",
	folder:       "pools",
	identity:     nodesIdentity,
	sizeKey:      "nodeCount",
	idEndsInName: true,
	inputs: schema{
		"cluster":   {is: text | required | replaces},
		"nodeCount": {is: integer | required | bounded},
		"plan":      {is: text | required | replaces},
		"name": {is: text | computed | replaces,
			pattern: regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)},
		"namePrefix":           {is: text | replaces},
		"labels":               {is: dictionary | replaces, pattern: upcloudValue},
		"sshKeys":              {is: set | replaces},
		"antiAffinity":         {is: boolean | replaces, fallback: false},
		"utilityNetworkAccess": {is: boolean | replaces, fallback: true},
		"storageEncryption":    {is: text | computed | replaces, server: "", enum: []string{"data-at-rest", "none"}},
		"gpuPlan":              {is: object | replaces, fields: upcloudDisk},
		"cloudNativePlan":      {is: object | replaces, fields: upcloudDisk},
		"customPlan": {is: object | replaces, fields: schema{
			"cores":       {is: integer | required | bounded, min: 1, max: 20},
			"memory":      {is: integer | required | bounded, min: 2048, max: 131072},
			"storageSize": {is: integer | required | bounded, min: 1, max: 4096},
			"storageTier": upcloudTier,
		}},
		"taints": {is: set | replaces, fields: schema{
			"key":    {is: text | required, pattern: upcloudKey},
			"value":  {is: text | required, pattern: upcloudValue},
			"effect": {is: text | required, enum: kubernetesEffects},
		}},
		"kubeletArgs": {is: set | replaces, fields: schema{
			"key":   {is: text | required, pattern: regexp.MustCompile(`^[a-zA-Z0-9-]+$`)},
			"value": {is: text | required, pattern: upcloudValue},
		}},
	},
	validate: validateUpcloudNodeGroup,
	create: func(c *Cloud, r *record) error {
		cluster := asText(r.Outputs["cluster"])
		r.ID = cluster + "/" + r.name()
		// The API leaves "none" out of its answer, so declaring it plans a replacement every time.
		if r.Outputs["storageEncryption"] == "none" {
			delete(r.Outputs, "storageEncryption")
		}
		return c.requireCluster(cluster)
	},
}

func validateUpcloudNodeGroup(inputs props) error {
	for key := range asProps(inputs["labels"]) {
		if !upcloudKey.MatchString(key) {
			return refuse("label key %q must be printable ASCII and not start with an underscore", key)
		}
	}
	switch plan := asText(inputs["plan"]); {
	case inputs["namePrefix"] != nil: // auto-naming has filled name
		return refuse("Invalid Attribute Combination: exactly one of name and name_prefix must be set")
	case asInt(asProps(inputs["customPlan"])["memory"])%1024 != 0:
		return refuse("custom_plan memory must be divisible by 1024")
	case isUnknown(plan):
	case (plan == "custom") != (inputs["customPlan"] != nil):
		return refuse("custom_plan must be set when plan is custom, and only then")
	case inputs["gpuPlan"] != nil && !strings.HasPrefix(plan, "GPU-"):
		return refuse("gpu_plan needs a GPU- plan")
	case inputs["cloudNativePlan"] != nil && !strings.HasPrefix(plan, "CLOUDNATIVE-"):
		return refuse("cloud_native_plan needs a CLOUDNATIVE- plan")
	}
	return nil
}
