package engine

import (
	"slices"
	"sync"
	"time"
)

// processCache holds idle processes by key, at most limit of them, and discards the oldest first.
// It also discards one that has been idle for idleTimeout, unless no more than keep are left.
type processCache[P interface{ Alive() bool }] struct {
	keep, limit int
	discard     func(P)

	mu    sync.Mutex
	items []*cachedProcess[P]
}

type cachedProcess[P any] struct {
	key     string
	process P
	expiry  *time.Timer
}

func (c *processCache[P]) put(key string, process P) {
	c.mu.Lock()
	defer c.mu.Unlock()
	item := &cachedProcess[P]{key: key, process: process}
	item.expiry = time.AfterFunc(idleTimeout, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if i := slices.Index(c.items, item); i >= 0 && len(c.items) > c.keep {
			c.discard(c.remove(i))
		}
	})
	if c.items = append(c.items, item); len(c.items) > c.limit {
		c.discard(c.remove(0))
	}
}

// take returns the most recently used live process of that key.
func (c *processCache[P]) take(key string) (process P, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, v := range slices.Backward(c.items) {
		if v.key != key {
			continue
		}
		candidate := c.remove(i)
		if candidate.Alive() {
			return candidate, true
		}
		c.discard(candidate)
	}
	return process, false
}

func (c *processCache[P]) has(key string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(c.items, func(item *cachedProcess[P]) bool { return item.key == key })
}

func (c *processCache[P]) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.items) > 0 {
		c.discard(c.remove(0))
	}
}

func (c *processCache[P]) remove(i int) P {
	item := c.items[i]
	item.expiry.Stop()
	c.items = slices.Delete(c.items, i, i+1)
	return item.process
}
