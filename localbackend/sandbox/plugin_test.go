package sandbox

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

// sized is the input that asks for a total number of nodes.
func (s *stack) sized(total int) string {
	if s.provider == gcp {
		total /= len(s.zones)
	}
	return fmt.Sprintf("%q: %d", s.pool.sizeKey, total)
}

func TestLifecycle(t *testing.T) {
	onEachCloud(t, func(s *stack) {
		s.ok(s.up(""))
		s.wantSizes(2)
		s.ok(s.refresh())
		s.wantDiff("")
		s.wantDiff(s.sized(4), s.pool.sizeKey+" UPDATE")
		s.ok(s.up(s.sized(4)))
		s.wantSizes(4)
		s.ok(s.destroy())
		s.wantSizes()
		s.ok(s.refresh())
		s.equal("ID after refresh", s.id, "")
		var log []string
		for _, w := range must(s.cloud.Writes()) {
			log = append(log, w.Op+" "+w.Name)
		}
		s.equal("writes", log, []string{"create web", "update web", "delete web"})
	})
}

func TestOutsideResize(t *testing.T) {
	onEachCloud(t, func(s *stack) {
		s.ok(s.up(""))
		s.ok(s.cloud.Resize("web", 6))
		s.wantDiff("")
		s.ok(s.refresh())
		s.equal("refreshed input", s.inputs.AsMap()[s.pool.sizeKey], s.outputs.AsMap()[s.pool.sizeKey])
		s.wantDiff("", s.pool.sizeKey+" UPDATE")
		s.ignore = []string{s.pool.sizeKey}
		s.wantDiff("")
		s.ok(s.up(""))
		s.wantSizes(6)
	})
}

func TestImport(t *testing.T) {
	onEachCloud(t, func(s *stack) {
		id := must(s.cloud.Add(s.base))
		s.fails(s.up(""), "already exists")
		s.ok(s.adopt(id))
		s.equal("imported name", s.inputs.AsMap()["name"], "web")
		s.base = s.inputs.AsMap()
		if s.provider == scaleway {
			s.wantDiff("", "waitForPoolReady ADD")
		} else {
			s.wantDiff("")
		}
		s.ok(s.cloud.Remove("web"))
		if err := s.adopt(id); s.importNeedsPool {
			s.fails(err, "404")
		} else {
			s.ok(err)
			s.equal("ID", s.id, "")
		}
	})
}

func TestPreviewWritesNothing(t *testing.T) {
	onEachCloud(t, func(s *stack) {
		s.ok(s.up(""))
		s.ok(s.cloud.SetFaults(Faults{Forbidden: true}))
		created := must(s.Create(s.Context(),
			&pulumirpc.CreateRequest{Type: s.token, Properties: must(s.check(`"name": "other"`)), Preview: true}))
		s.equal("previewed ID", created.Id, "")
		news := must(s.check(s.sized(4)))
		updated := must(s.Update(s.Context(),
			&pulumirpc.UpdateRequest{Type: s.token, Id: s.id, Olds: s.outputs, News: news, Preview: true}))
		s.equal("previewed size", updated.Properties.AsMap()[s.pool.sizeKey], news.AsMap()[s.pool.sizeKey])
		s.wantSizes(2)
	})
}

func TestReplacementOrder(t *testing.T) {
	onEachCloud(t, func(s *stack) {
		s.ok(s.up(`"name": null`))
		s.equal("generated name", strings.HasPrefix(asText(s.outputs.AsMap()["name"]), "pool-1-"), true)
		s.wantDiff(`"name": null`)
		unknownCluster := fmt.Sprintf(`"name": null, %q: %q`, s.clusterKey, sig.UnknownStringValue)
		s.equal("replaces", s.diff(unknownCluster).Replaces, []string{s.clusterKey})
		s.equal("auto-named pool goes first", s.diff(unknownCluster).DeleteBeforeReplace, false)
		s.equal("named pool goes first", s.diff("").DeleteBeforeReplace, s.provider != upcloud)
	})
}

func TestRefusedInputs(t *testing.T) {
	for _, c := range []struct {
		provider        *provider
		members, phrase string
	}{
		{scaleway, `"nodeType": null`, "Missing required argument"},
		{scaleway, `"colour": "red"`, "unknown key"},
		{scaleway, `"size": 1.5`, "wrong type"},
		{scaleway, `"labels": {"a": 1}`, "wrong type"},
		{scaleway, `"containerRuntime": "rkt"`, "to be one of"},
		{scaleway, `"size": 0`, "max size must be at least 1"},
		{scaleway, `"size": -1, "maxSize": 1`, "quota"},
		{scaleway, `"rootVolumeSizeInGb": 5`, "Invalid root volume size"},
		{scaleway, `"placementGroupId": "none"`, "placement_group with ID none is not found"},
		{upcloud, `"name": "Web"`, "to match"},
		{upcloud, `"plan": "custom"`, "custom_plan must be set"},
		{upcloud, `"labels": {"_system": "x"}`, "underscore"},
		{upcloud, `"cluster": "other"`, "Cluster other not found"},
		{gcp, `"initialNodeCount": 1`, "Cannot set both"},
		{gcp, `"autoscaling": {"maxNodeCount": 2, "totalMaxNodeCount": 4}`, "Error 400"},
		{gcp, `"nodeConfig": {"taints": [{"key": "a", "value": "", "effect": "NoSchedule"}]}`, "to be one of"},
		{openstack, `"minNodeCount": 3`, "min_node_count for web is invalid"},
		{rancher2, `"quantity": 0`, "at least (1)"},
	} {
		t.Run(c.provider.name+" "+c.members, func(t *testing.T) {
			s := newStack(t, c.provider)
			s.fails(s.up(c.members), c.phrase)
			s.wantSizes()
		})
	}
}
