package simulation

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"poolkeeper/stacks"
	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/config"
	"poolkeeper/stacks/queue"
	"poolkeeper/stacks/scheduler"
	"poolkeeper/stacks/store"
)

const (
	cluster = "c"
	// tick is the time between passes over the timers. Any longer would count as downtime.
	tick = 50 * time.Second
)

var (
	operator = access.Caller{Name: "operator", Grants: []access.Grant{{Role: access.Operator, Team: "ml", Cluster: cluster}}}
	admin    = access.Root("admin", "test")
)

// world is one history: the service's records and stacks, the cloud, and what the rules need to know of the past.
type world struct {
	t      *rapid.T
	dir    string
	config *config.Config
	theme  theme
	*process
	lastTick time.Time
	backup   *backup

	mu     sync.Mutex
	cloud  model
	stacks map[string]stack
	past
	violations []string
}

// process is one life of the service. It is also that service's driver, job queue and log.
type process struct {
	*world
	service *stacks.Service
	db      *store.Store
	jobs    sync.WaitGroup
	dead    bool
}

type runKey struct{}

// runOf gives the run on whose behalf a call is made.
func runOf(ctx context.Context) *request { return ctx.Value(runKey{}).(*request) }

// lock also brings the cloud up to the present.
func (w *world) lock() (unlock func()) {
	w.mu.Lock()
	w.cloud.advance()
	return w.mu.Unlock
}

// violate needs the lock.
func (w *world) violate(format string, args ...any) {
	w.violations = append(w.violations, time.Now().Format(time.TimeOnly+" ")+fmt.Sprintf(format, args...))
}

func (w *world) must(err error) {
	if err != nil {
		w.t.Fatalf("%v", err)
	}
}

func (w *world) records() string { return filepath.Join(w.dir, "records.db") }

// start is what stacks.Start does, but for the periodic tasks, which wait runs.
func (w *world) start(prepare ...func(*store.Tx) error) {
	db, err := store.Open(context.Background(), w.records())
	w.must(err)
	p := &process{world: w, db: db}
	p.service = stacks.New(stacks.Parts{
		DB: db, Driver: p, Jobs: p, Config: w.config, Lease: scheduler.LeaseLife(scheduler.DefaultLease),
		Log: slog.New(slog.NewTextHandler(p, &slog.HandlerOptions{Level: slog.LevelError})),
	})
	w.process = p
	for _, step := range append(prepare, p.service.Scheduler.ReclaimAll, p.service.Scheduler.Dispatch) {
		w.must(db.Write(context.Background(), step))
	}
}

// kill leaves the process no way to the records or the cloud.
func (p *process) kill() {
	synctest.Wait()
	p.mu.Lock()
	p.dead = true
	p.mu.Unlock()
	p.must(p.db.Close())
	p.service.Scheduler.InterruptAll(scheduler.ErrLeaseLost)
	p.jobs.Wait()
}

// Write takes the service's log of errors, which no history should give cause for.
func (p *process) Write(line []byte) (int, error) {
	defer p.lock()()
	if !p.dead {
		p.violate("the service logged: %s", line)
	}
	return len(line), nil
}

func (p *process) Drop(*store.Tx, string) error            { return nil }
func (p *process) Deliver(*store.Tx, queue.Delivery) error { return nil }

func (p *process) Add(tx *store.Tx, job queue.Job) error {
	tx.AfterCommit(func() {
		p.jobs.Go(func() {
			time.Sleep(time.Millisecond) // Whoever caused the job notes that first.
			if r := p.started(job.Run); r != nil {
				_ = p.service.Runner.Execute(context.WithValue(context.Background(), runKey{}, r), job) // it logs what matters
				p.stopped(r)
			}
		})
	})
	return nil
}

// wait lets time pass with the service up.
func (w *world) wait(d time.Duration) {
	for end := time.Now().Add(d); ; {
		next := w.lastTick.Add(tick)
		if next.After(end) {
			time.Sleep(time.Until(end))
			synctest.Wait()
			return
		}
		time.Sleep(time.Until(next))
		synctest.Wait()
		w.lastTick = time.Now()
		for _, task := range []func(context.Context) error{
			w.service.Scheduler.HandleDueRuns, w.service.Timers.Fire, w.service.Monitor.Refresh,
		} {
			w.must(task(context.Background()))
		}
	}
}

// await lets a run go as far as it can, with no timer firing meanwhile.
func (w *world) await(id string) *api.Run {
	ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
	defer cancel()
	r, err := w.service.Wait(ctx, admin, id, func(r *api.Run) bool { return r.Halted() || r.Status == api.RunAwaitingApproval })
	w.must(err)
	synctest.Wait()
	if w.check(); ctx.Err() != nil {
		w.t.Fatalf("rule 7: run %s does not end\n%s", id, w.story())
	}
	return r
}

func (w *world) replaceRecords(with []byte) {
	for _, suffix := range []string{"", "-wal", "-shm"} {
		w.must(os.RemoveAll(w.records() + suffix))
	}
	w.must(os.WriteFile(w.records(), with, 0o600))
}

// story tells what each run of a failed history came to.
func (w *world) story() string {
	page, err := w.service.Runs(admin, store.RunFilter{Limit: 100})
	w.must(err)
	var lines []string
	for _, r := range page.Items {
		lines = append([]string{fmt.Sprintf("%s–%s %s %s by %s%s, dry run %t: %s %v %v",
			r.CreatedAt.Format(time.TimeOnly), r.FinishedAt.Format(time.TimeOnly), r.Request.Action, r.Pool,
			r.RequestedBy, r.Interface, r.Request.DryRun, r.Status, r.Steps, r.Error)}, lines...)
	}
	return strings.Join(lines, "\n")
}
