package sandbox

import (
	"crypto/rand"
	"os"
	"slices"
)

// nodeQuota keeps a mistyped size from producing millions of node records.
const nodeQuota = 5000

func (k *kind) check(inputs props) []string {
	problems := k.root().check("", inputs)
	if len(problems) == 0 && k.validate != nil {
		if err := k.validate(inputs); err != nil {
			return []string{err.Error()}
		}
	}
	return problems
}

func (k *kind) zoneCount(outputs props) int { return max(1, len(asList(outputs[k.zonesKey]))) }

func (k *kind) declaredSize(outputs props) int {
	return asInt(outputs[k.sizeKey]) * k.zoneCount(outputs)
}

// outputs are what the provider shows of r, given its state so far.
func (k *kind) outputs(r *record, state props) props {
	outputs := merged(r.Outputs, props{"id": r.ID})
	for key, f := range k.inputs {
		if f.has(local) {
			put(outputs, key, state[key])
		}
	}
	if k.report != nil {
		k.report(outputs, state)
	}
	return outputs
}

// save completes r and stores it. Like create, update and delete, it needs the lock.
func (c *Cloud) save(k *kind, r *record) error {
	if r.Size < 0 || r.Size > nodeQuota {
		return refuse("quota exceeded: a sandbox pool has 0 to %d nodes, not %d", nodeQuota, r.Size)
	}
	k.inputs.fill(r.Outputs)
	for key, f := range k.inputs {
		if f.has(local) {
			delete(r.Outputs, key)
		}
	}
	if k.sizeKey != "" {
		r.Outputs[k.sizeKey] = float64(r.Size / k.zoneCount(r.Outputs))
	}
	if k.derive != nil {
		k.derive(r)
	}
	return c.store(c.recordPath(k, r.ID), r)
}

func (c *Cloud) create(k *kind, inputs props) (id string, outputs props, err error) {
	planned, err := k.plan(inputs, nil, nil)
	if err != nil {
		return "", nil, err
	}
	r := &record{Born: rand.Text(), Outputs: clone(planned)}
	if err := k.create(c, r); err != nil {
		return "", nil, err
	}
	if !k.sharesNames {
		if taken, err := c.poolNamed(r.name()); err != nil {
			return "", nil, err
		} else if taken != nil {
			return "", nil, refuse(c.provider.nameTaken, r.name())
		}
	}
	k.inputs.fill(r.Outputs)
	if err := c.resize(r, k.declaredSize(r.Outputs)); err != nil {
		return "", nil, err
	}
	if err := c.save(k, r); err != nil {
		return "", nil, err
	}
	return r.ID, k.outputs(r, planned), nil
}

// update sends only what differs from Pulumi's state, so drift in other fields survives.
func (c *Cloud) update(k *kind, id string, u update) (props, error) {
	r, err := c.byID(k, id)
	if err != nil {
		return nil, err
	}
	if r == nil {
		return nil, c.provider.missing(id)
	}
	u.before, u.after = clone(r.Outputs), r.Outputs
	changes := k.changes(u.state, u.planned)
	for _, change := range changes {
		if !change.field.has(unsent) {
			change.applyTo(u.after)
		}
	}
	if k.update != nil {
		if err := k.update(u); err != nil {
			return nil, err
		}
	}
	// A per-zone count that is sent evens out the zones even if it reads the same.
	sent := slices.ContainsFunc(changes, func(c change) bool { return c.path[0] == k.sizeKey })
	if size := k.declaredSize(u.after); sent || size != k.declaredSize(u.before) {
		if err := c.resize(r, size); err != nil {
			return nil, err
		}
	}
	if _, stamped := u.after["updatedAt"]; stamped {
		u.after["updatedAt"] = now()
	}
	if err := c.save(k, r); err != nil {
		return nil, err
	}
	return k.outputs(r, u.planned), nil
}

// delete returns the resource it removed, or nil if the cloud is unchanged.
func (c *Cloud) delete(k *kind, id string, state props) (*record, error) {
	if k.keep != nil {
		if keep, err := k.keep(state); keep || err != nil {
			return nil, err
		}
	}
	faults, err := c.faults()
	if err != nil {
		return nil, err
	}
	r, err := c.byID(k, id)
	switch {
	case r != nil && faults.IgnoreDeletes:
		r.Kept = true
		return r, c.store(c.recordPath(k, id), r)
	case r != nil:
		return r, os.Remove(c.recordPath(k, id))
	case err == nil && c.provider.deleteNeedsPool:
		return nil, c.provider.missing(id)
	}
	return nil, err
}

func (p *provider) missing(id string) error { return refuse(p.notFound, lastSegment(id)) }
