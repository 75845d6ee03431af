package store_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/config"
	"poolkeeper/stacks/plan"
	"poolkeeper/stacks/pool"
	"poolkeeper/stacks/run"
	"poolkeeper/stacks/store"
	"poolkeeper/tests/harness"
)

// databases each open a new database as two services would see it. The tag integration adds PostgreSQL.
var databases = map[string]func(*testing.T) (one, other *store.Store){
	"sqlite": func(t *testing.T) (*store.Store, *store.Store) {
		db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "records.db"))
		harness.Check(t, err)
		t.Cleanup(func() { harness.Check(t, db.Close()) })
		return db, db
	},
}

func onEach(t *testing.T, test func(t *testing.T, one, other *store.Store)) {
	for name, open := range databases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			one, other := open(t)
			test(t, one, other)
		})
	}
}

func write(t *testing.T, db *store.Store, change func(*store.Tx) error) {
	t.Helper()
	harness.Check(t, db.Write(t.Context(), change))
}

func poolNamed(name string) *pool.Pool {
	return &pool.Pool{Cluster: "c", Name: name, Team: "ml", Nodes: 2}
}

func runNamed(id string, status api.RunStatus) *run.Run {
	return &run.Run{ID: id, Cluster: "c", Pool: "p", Status: status}
}

var everything = access.Root("tester", "test").Grants

func TestPagesAreInByteOrder(t *testing.T) {
	onEach(t, func(t *testing.T, one, other *store.Store) {
		var want, got []string
		random := rand.New(rand.NewPCG(1, 2))
		write(t, one, func(tx *store.Tx) (err error) {
			for range 100 {
				name := ""
				for range 1 + random.IntN(4) {
					name += string("ab-0Z"[random.IntN(5)])
				}
				want, err = append(want, name), errors.Join(err, tx.SavePool(poolNamed(name)))
			}
			return err
		})
		for paging := (store.Paging{Limit: 7}); ; {
			page, err := other.Pools(everything, store.PoolFilter{Paging: paging})
			harness.Check(t, err)
			for _, pool := range page.Items {
				got = append(got, pool.Name)
			}
			if paging.After = page.Next; page.Next == "" {
				break
			}
		}
		slices.Sort(want)
		harness.Equal(t, "names", fmt.Sprint(got), fmt.Sprint(slices.Compact(want)))
		cluster := &config.Cluster{Guardrails: api.Guardrails{MaxNodes: new(1)}}
		f, err := other.Gather(plan.Facts{Pool: &pool.Pool{Cluster: "c", Team: "web"}, Cluster: cluster, Run: &run.Run{}})
		harness.Check(t, err)
		harness.Equal(t, "usage", [2]int{f.ClusterNodes, f.TeamNodes}, [2]int{2 * len(got), 0})
	})
}

func TestAnyTextIsOnlyText(t *testing.T) {
	onEach(t, func(t *testing.T, one, other *store.Store) {
		texts := []string{"a\x00", "a\x00b", "a\xff", "a\xfe", "a\uFFFD", "a%", "a_", `a\`, "a'; --", "é"}
		write(t, one, func(tx *store.Tx) error { return tx.SavePool(poolNamed("ab")) })
		for i, text := range texts {
			run := runNamed(fmt.Sprint(i), api.RunQueued)
			run.RetryKey = text
			write(t, one, func(tx *store.Tx) error {
				return errors.Join(tx.SaveRun(run), tx.AddEvents(run.ID, api.Event{Line: text}))
			})
		}
		for i, text := range texts {
			run, err := other.RunByRetryKey(text)
			harness.Check(t, err)
			harness.Equal(t, fmt.Sprintf("the run of key %q", text), run.ID, fmt.Sprint(i))
			events, err := other.Events(run.ID, -1<<40)
			harness.Check(t, err)
			harness.Equal(t, "its event", events[0].Line, strings.ToValidUTF8(text, "\uFFFD"))
			page, err := other.Pools(everything, store.PoolFilter{Search: "z" + text, Team: text, After: text + "/" + text, Limit: 1})
			harness.Check(t, err)
			harness.Equal(t, "pools found", len(page.Items), 0)
		}
		for search, want := range map[string]int{"AB": 1, "a%": 0, "a_": 0, `a\`: 0} {
			page, err := other.Pools(everything, store.PoolFilter{Search: search, Limit: 1})
			harness.Check(t, err)
			harness.Equal(t, "pools that match "+search, len(page.Items), want)
		}
	})
}

func TestWritesAreSerialAndWhole(t *testing.T) {
	onEach(t, func(t *testing.T, one, other *store.Store) {
		write(t, one, func(tx *store.Tx) error { return tx.SavePool(poolNamed("p")) })
		refused := errors.New("refused")
		var writers sync.WaitGroup
		for i := range 60 {
			writers.Go(func() {
				outcome := []error{nil, nil, refused}[i%3]
				err := []*store.Store{one, other}[i%2].Write(t.Context(), func(tx *store.Tx) error {
					pool, err := tx.Pool("c", "p")
					if err != nil {
						return err
					}
					pool.Revision++
					return errors.Join(tx.SavePool(pool), outcome)
				})
				if !errors.Is(err, outcome) {
					t.Errorf("got %v, want %v", err, outcome)
				}
			})
		}
		writers.Wait()
		pool, err := one.Pool("c", "p")
		harness.Check(t, err)
		harness.Equal(t, "increments", pool.Revision, 40)
	})
}

func TestAWatcherSeesEveryChange(t *testing.T) {
	onEach(t, func(t *testing.T, one, other *store.Store) {
		changed, stop := other.Watch("r")
		defer stop()
		write(t, one, func(tx *store.Tx) error { return tx.SaveRun(runNamed("r", api.RunQueued)) })
		for seen := range 20 {
			write(t, one, func(tx *store.Tx) error { return tx.AddEvents("r", api.Event{}) })
			awaitEvent(t, other, changed, seen)
		}
	})
}

func awaitEvent(t *testing.T, db *store.Store, changed <-chan struct{}, after int) {
	t.Helper()
	for {
		harness.Receive(t, changed, "a wake-up")
		// A read may be the first to find its connection broken.
		if events, _ := db.Events("r", after); len(events) > 0 {
			return
		}
	}
}

func TestLeasesIgnoreTheServicesClock(t *testing.T) {
	onEach(t, func(t *testing.T, one, other *store.Store) {
		now, err := one.Clock()
		harness.Check(t, err)
		held, lapsed, waiting := runNamed("held", api.RunRunning), runNamed("lapsed", api.RunRunning), runNamed("waiting", api.RunAwaitingApproval)
		held.Lease.Until, lapsed.Lease.Until, waiting.Approval = now.Add(time.Hour), now, &api.Approval{ExpiresAt: now.Add(time.Hour)}
		write(t, one, func(tx *store.Tx) error {
			return errors.Join(tx.SaveRun(held), tx.SaveRun(lapsed), tx.SaveRun(waiting))
		})
		due, err := other.RunsDue(now.Add(2 * time.Hour))
		harness.Check(t, err)
		var ids []string
		for _, run := range due {
			ids = append(ids, run.ID)
		}
		slices.Sort(ids)
		harness.Equal(t, "due", fmt.Sprint(ids), "[lapsed waiting]")
	})
}

func TestDutiesPassOnlyFromReplicasThatHaveGone(t *testing.T) {
	onEach(t, func(t *testing.T, db, _ *store.Store) {
		write(t, db, func(tx *store.Tx) error {
			harness.Check(t, tx.SaveRun(runNamed("r", api.RunQueued)))
			_, err := tx.AddChatReport(store.ChatReport{Run: "r"}, "a")
			return err
		})
		for _, step := range []struct {
			second         int64
			replica        string
			willing, leads bool
			adopts         int
		}{
			{1, "a", true, true, 0}, {2, "b", true, false, 0}, {5, "a", true, true, 0}, {14, "b", true, false, 0},
			{15, "b", true, true, 1}, {16, "a", true, false, 0}, {17, "b", false, false, 0}, {18, "a", true, true, 0},
		} {
			write(t, db, func(tx *store.Tx) error {
				leads, err := tx.Attend(step.replica, step.willing, time.Unix(step.second, 0), time.Unix(step.second+10, 0))
				adopted, adoptErr := tx.AdoptChatReports(step.replica)
				harness.Equal(t, fmt.Sprintf("%+v", step), fmt.Sprint(leads, len(adopted)), fmt.Sprint(step.leads, step.adopts))
				return errors.Join(err, adoptErr)
			})
		}
	})
}
