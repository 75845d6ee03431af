package sandbox

import (
	"regexp"
	"strings"
)

var rancher2 = &provider{
	name:       "rancher2",
	clusterID:  "c-abc12",
	clusterKey: "clusterId",
	pool:       rancherNodePool,
	forbidden: "Bad response statusCode [403]. Status [403 Forbidden]. Body: [baseType=error, " +
		"code=Forbidden, message=nodepools.management.cattle.io is forbidden] from [/v3/nodePools]",
	notFound: "Bad response statusCode [404]. Status [404 Not Found]. Body: [baseType=error, " +
		"code=NotFound, message=nodepools.management.cattle.io %q not found] from [/v3/nodePools]",
	nameTaken: "Bad response statusCode [409]. Status [409 Conflict]. Body: [baseType=error, " +
		"code=AlreadyExists, message=nodepools.management.cattle.io %q already exists] from [/v3/nodePools]",
	clusterNotFound: "Bad response statusCode [404]. Status [404 Not Found]. Body: [baseType=error, " +
		"code=NotFound, message=clusters.management.cattle.io %q not found] from [/v3/clusters]",
	forbiddenLooksGone: true,
	importNeedsPool:    true,
	failedUpdateSticks: true,
}

var rancherMetadata = field{is: dictionary | computed, serverKeys: regexp.MustCompile(`(cattle|rancher)\.io/`)}

var rancherNodePool = &kind{
	token:        "rancher2:index/nodePool:NodePool",
	folder:       "pools",
	identity:     ownIdentity,
	sizeKey:      "quantity",
	idEndsInName: true,
	inputs: schema{
		"clusterId":               {is: text | required | replaces},
		"name":                    {is: text | computed | replaces, pattern: regexp.MustCompile(`^[^/:]+$`)},
		"hostnamePrefix":          {is: text | required},
		"nodeTemplateId":          {is: text | required},
		"quantity":                {is: integer | bounded, min: 1, fallback: 1.0},
		"worker":                  {is: boolean, server: false},
		"controlPlane":            {is: boolean, server: false},
		"etcd":                    {is: boolean, server: false},
		"deleteNotReadyAfterSecs": {is: integer | bounded, max: 31540000, fallback: 0.0},
		"drainBeforeDelete":       {is: boolean, fallback: false},
		"labels":                  rancherMetadata,
		"annotations":             rancherMetadata,
		"nodeTaints": {is: list, fields: schema{
			"key":       {is: text | required},
			"value":     {is: text | required},
			"effect":    {is: text, fallback: "NoSchedule", enum: kubernetesEffects, fold: strings.ToLower},
			"timeAdded": {is: text | computed},
		}},
	},
	create: func(c *Cloud, r *record) error {
		cluster := asText(r.Outputs["clusterId"])
		r.ID = cluster + ":" + r.name()
		r.Outputs["labels"] = merged(asProps(r.Outputs["labels"]), props{"cattle.io/creator": "norman"})
		return c.requireCluster(cluster)
	},
	// Every field is sent, changed or not, so any update undoes an outside resize.
	update: func(u update) error {
		for _, key := range sortedKeys(u.before, u.planned) {
			put(u.after, key, u.planned[key])
		}
		return nil
	},
}
