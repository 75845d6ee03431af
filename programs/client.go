package programs

import (
	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
)

// Connect returns a client of a cluster's cloud.
func (p *Provider) Connect(cluster cloud.Cluster, connection *cloud.Connection) (cloud.Client, error) {
	return p.cloud.Connect(cluster, connection)
}

// IsTransient reports whether a retry may succeed after an error of the cloud's client.
// It goes by types and codes, and never by text.
func (p *Provider) IsTransient(err error) bool {
	classifier, ok := p.cloud.(cloud.ErrorClassifier)
	return ok && classifier.IsTransient(err) || cloud.IsTransient(err)
}

// OwnsParts reports whether a pool of that spec has parts other than cloud.Main.
func (p *Provider) OwnsParts(s spec.Spec) bool {
	owner, ok := p.cloud.(cloud.PartOwner)
	return ok && owner.OwnsParts(s)
}

// WaivesWait reports whether a spec asks that runs do not wait for its nodes.
func (p *Provider) WaivesWait(s spec.Spec) bool { return p.Waits.Waived != nil && p.Waits.Waived(s) }
