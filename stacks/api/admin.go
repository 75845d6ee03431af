package api

import (
	"encoding/json"
	"time"

	"poolkeeper/stacks/access"
)

// Cluster is what a caller may know about a cluster.
type Cluster struct {
	Name        string                     `json:"name"`
	Provider    string                     `json:"provider"`
	ID          string                     `json:"id"`
	Zones       []string                   `json:"zones,omitempty"`
	Sandbox     bool                       `json:"sandbox,omitempty" doc:"The cluster is in the sandbox, not in a real cloud."`
	Kubeconfig  bool                       `json:"kubeconfig,omitempty" doc:"poolkeeper can reach Kubernetes, to list and drain nodes and to replace by surge."`
	Concurrency int                        `json:"concurrency"`
	Approval    ApprovalPolicy             `json:"approval"`
	Guardrails  Guardrails                 `json:"guardrails"`
	Presets     map[string]json.RawMessage `json:"presets,omitempty"`
	Freeze      *Freeze                    `json:"freeze,omitempty"`
}

// ApprovalPolicy says which runs need a second person.
type ApprovalPolicy string

// The approval policies.
const (
	ApproveNever       ApprovalPolicy = "never"
	ApproveDestructive ApprovalPolicy = "destructive"
	ApproveAlways      ApprovalPolicy = "always"
)

// Guardrails limit what may be asked of a cluster. An absent limit is no limit.
type Guardrails struct {
	MachineTypes    []string `json:"machineTypes,omitempty" doc:"The machine types allowed outside presets."`
	MaxPoolSize     *int     `json:"maxPoolSize,omitempty" minimum:"0"`
	MaxNodes        *int     `json:"maxNodes,omitempty" minimum:"0" doc:"Over all pools, each at its largest."`
	MaxNodesPerTeam *int     `json:"maxNodesPerTeam,omitempty" minimum:"0"`
	AdminFields     []string `json:"adminFields,omitzero" doc:"Fields that only admins and presets may set."`
}

// LimitsNodes reports whether the cluster's nodes are counted against a total.
func (g Guardrails) LimitsNodes() bool { return g.MaxNodes != nil || g.MaxNodesPerTeam != nil }

// Freeze stops changes to a cluster.
type Freeze struct {
	Reason   string    `json:"reason"`
	By       string    `json:"by"`
	At       time.Time `json:"at"`
	Restored bool      `json:"restored,omitempty" doc:"A restore set it. It allows requests that only correct a record."`
}

// FreezeRequest asks for a Freeze.
type FreezeRequest struct {
	Reason string `json:"reason" minLength:"1" maxLength:"200" doc:"Shown to whoever is refused."`
}

// Token is a named credential. Its secret is shown only when it is created.
type Token struct {
	Name      string         `json:"name"`
	Grants    []access.Grant `json:"grants" nullable:"false"`
	Secret    string         `json:"token,omitempty" doc:"Only in the answer that creates the token."`
	Owner     string         `json:"owner,omitempty" doc:"The person or system that it belongs to."`
	Held      bool           `json:"held,omitempty" doc:"It came from a backup, and does not work until an admin releases it."`
	CreatedBy string         `json:"createdBy"`
	CreatedAt time.Time      `json:"createdAt"`
	ExpiresAt time.Time      `json:"expiresAt"`
	RevokedAt time.Time      `json:"revokedAt,omitzero"`
}

// TokenRequest asks for a Token.
type TokenRequest struct {
	Name      string         `json:"name"`
	Grants    []access.Grant `json:"grants" nullable:"false"`
	ExpiresIn Duration       `json:"expiresIn,omitempty" doc:"Default 2160h, which is 90 days."`
	Owner     string         `json:"owner,omitempty" pattern:"^[!-~]{1,260}$" patternDescription:"a name without spaces" doc:"Whom it belongs to: a person's single sign-on ID, or a name such as ci. Default: whoever issues it."`
}

// TokenEdit changes a Token.
type TokenEdit struct {
	Owner string `json:"owner" pattern:"^[!-~]{1,260}$" patternDescription:"a name without spaces" doc:"Whom it belongs to."`
}

// AuditEntry records who asked for what, and the answer.
type AuditEntry struct {
	At        time.Time `json:"at"`
	Caller    string    `json:"caller"`
	Interface string    `json:"door"`
	Action    string    `json:"action"`
	Cluster   string    `json:"cluster,omitempty"`
	Pool      string    `json:"pool,omitempty"`
	Run       string    `json:"run,omitempty"`
	Detail    string    `json:"detail,omitempty" doc:"What was asked, shortened."`
	Refusal   *Error    `json:"refusal,omitempty" doc:"Absent if the request was accepted."`
	Omitted   int       `json:"omitted,omitempty" doc:"How many entries with this caller, action and outcome were left out since the last one."`
}
