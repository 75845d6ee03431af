// Package worker is the resident process that runs Pulumi's engine and the inline
// programs, one request at a time. It is the only importer of Pulumi's commands.
//
// It reads a localbackend.Key and then Requests from standard input, and writes
// a Reply for each to descriptor 3. The engine's log goes to standard output and
// error, followed by an EndOfLog line. A program that needs a pool's status from its cloud
// writes a Question line there, since the worker has no credentials, and gets an Answer.
package worker

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"time"

	"gocloud.dev/blob"

	"poolkeeper/localbackend"
	"poolkeeper/programs/cloud"
)

// EndOfLog is the line that follows each request's log.
const EndOfLog = "\x00end"

// Question starts a line that asks for the status of pools. A JSON list of their IDs follows.
const Question = "\x00status "

const (
	// gcPercent leaves room for a whole run, whose garbage is collected once the worker has been idle for idleAfter.
	gcPercent = 250
	idleAfter = 20 * time.Millisecond
	// slowAfter is when an operation is taken to be waiting for its cloud, and gives its spare memory back.
	slowAfter = 3 * time.Second
)

// Op is an operation on a stack.
type Op string

// The operations. Locate previews a program that only reads, and RefreshBatch refreshes a merged stack.
const (
	Preview      Op = "preview"
	Up           Op = "up"
	Refresh      Op = "refresh"
	Destroy      Op = "destroy"
	Import       Op = "import"
	Locate       Op = "locate"
	RefreshBatch Op = "survey"
	// Renew only moves the deadline. It may come at any time, and has no reply.
	Renew Op = "renew"
	// Answer follows a Question, and has no reply either.
	Answer Op = "answer"
)

// Request is one operation.
type Request struct {
	Op    Op
	Stack localbackend.Stack
	// Checkpoint is what the operation starts from, and nil for an empty stack.
	Checkpoint []byte
	// Keep asks for what the operation makes of it.
	Keep   bool
	Plugin Plugin
	// Deadline, unless zero, is when the worker kills the plugin and itself.
	Deadline   Instant
	Pool       cloud.Pool
	Generation int
	// Excluded are the URNs of the resources to leave alone.
	Excluded []string
	// IDs are the parts to refresh or import.
	IDs map[cloud.Part]string
	// Pools are the parts of each pool of a RefreshBatch.
	Pools []map[cloud.Part]string
	// Statuses are an Answer.
	Statuses []*cloud.Status
}

// Reply is the outcome of a Request.
type Reply struct {
	// Error is empty on success. The details are usually in the log.
	Error string
	Cause Cause
	// Update is set, on request, if the operation got as far as running. It may quote a credential.
	Update *localbackend.Update
	// IDs are those that Locate found.
	IDs map[cloud.Part]string
	// Readings are those that RefreshBatch got, by index, whether or not it got them all.
	Readings map[int]cloud.Reading
}

// Main serves requests until standard input ends.
func Main() error {
	debug.SetGCPercent(gcPercent)
	runtime.GOMAXPROCS(1) // A command is a chain of small calls, and waking a thread for each slows it.
	// The engine listens only while it runs; at other times an interrupt would kill us.
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	input, replies := json.NewDecoder(os.Stdin), json.NewEncoder(os.NewFile(3, "replies"))
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	cli, err := newCLI()
	if err != nil {
		return err
	}
	s := session{dir: dir, interrupted: interrupted, cli: cli, answers: make(chan []*cloud.Status, 1)}
	blob.DefaultURLMux().RegisterBucket(copyScheme, &s)
	if err := input.Decode(&s.key); err != nil {
		return err
	}
	if err := s.key.Derive(); err != nil {
		return err
	}
	requests := make(chan Request)
	var watchdog watchdog
	go func() {
		for {
			var request Request
			if input.Decode(&request) != nil {
				watchdog.trip() // The service is gone: stop even in mid-run, so that a new one can recover.
			}
			switch watchdog.extend(request.Deadline); request.Op {
			case Renew:
			case Answer:
				s.answers <- request.Statuses
			default:
				requests <- request
			}
		}
	}()
	for {
		tidy := time.AfterFunc(idleAfter, runtime.GC)
		request := <-requests
		tidy.Stop()
		watchdog.watch(request.Plugin.PID)
		slim := time.AfterFunc(slowAfter, debug.FreeOSMemory)
		reply := s.serve(request)
		slim.Stop()
		watchdog.watch(0)
		fmt.Println("\n" + EndOfLog)
		if err := replies.Encode(reply); err != nil {
			return err
		}
	}
}
