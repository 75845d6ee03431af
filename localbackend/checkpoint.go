package localbackend

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/providers"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// ErrDamaged means that a stack's checkpoint exists and cannot be read.
var ErrDamaged = errors.New("the stack's checkpoint is damaged")

// Checkpoint is what a stack holds.
type Checkpoint struct {
	// Resources are those in the cloud, without the stack and its providers.
	Resources []Resource
	// Outputs are the stack's.
	Outputs json.RawMessage
	// Pending says that an operation was begun and its outcome never recorded.
	Pending bool
}

// Resource is one cloud resource in a checkpoint.
type Resource struct {
	URN     string
	Name    string
	ID      string
	Outputs json.RawMessage
}

// Read reads a stack without starting the engine. It returns nil if there is no such stack.
func (b Backend) Read(s Stack) (*Checkpoint, error) {
	data, err := os.ReadFile(b.checkpoint(s))
	if err != nil {
		return nil, ignoreAbsent(err)
	}
	return Parse(s, data)
}

func isKnownVersion(version int) bool {
	return apitype.DeploymentSchemaVersionCurrent <= version && version <= apitype.DeploymentSchemaVersionLatest
}

// Parse reads what a Store has loaded, which is nil if there is no such stack.
func Parse(s Stack, data []byte) (*Checkpoint, error) {
	if data == nil {
		return nil, nil
	}
	var file struct {
		Version    int `json:"version"`
		Checkpoint *struct {
			Stack  string `json:"stack"`
			Latest struct {
				Pending   []struct{} `json:"pending_operations"`
				Resources []struct {
					URN     resource.URN    `json:"urn"`
					ID      string          `json:"id"`
					Outputs json.RawMessage `json:"outputs"`
				} `json:"resources"`
			} `json:"latest"`
		} `json:"checkpoint"`
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if file.Checkpoint == nil || !isKnownVersion(file.Version) {
		return nil, fmt.Errorf("%w: it is not a checkpoint of a known version", ErrDamaged)
	}
	if file.Checkpoint.Stack != s.String() {
		return nil, fmt.Errorf("%w: it is not that of stack %s", ErrDamaged, s)
	}
	checkpoint := Checkpoint{Pending: len(file.Checkpoint.Latest.Pending) > 0}
	for _, r := range file.Checkpoint.Latest.Resources {
		switch {
		case !r.URN.IsValid():
			return nil, fmt.Errorf("%w: a resource has no valid URN", ErrDamaged)
		case r.URN.Type() == resource.RootStackType:
			checkpoint.Outputs = r.Outputs
		case !providers.IsProviderType(r.URN.Type()):
			checkpoint.Resources = append(checkpoint.Resources,
				Resource{URN: string(r.URN), Name: r.URN.Name(), ID: r.ID, Outputs: r.Outputs})
		}
	}
	return &checkpoint, nil
}
