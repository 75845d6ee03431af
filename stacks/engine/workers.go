package engine

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"poolkeeper/programs"
	"poolkeeper/stacks/engine/child"
	"poolkeeper/stacks/engine/worker"
)

// workerProcess is the service's end of a worker.
type workerProcess struct {
	*child.Process
	requests, replies, output *os.File
	replyDecoder              *json.Decoder
	lines                     *bufio.Reader
	commands                  int
}

func (e *Engine) startWorker() (*workerProcess, error) {
	theirRequests, requests, err1 := os.Pipe()
	replies, theirReplies, err2 := os.Pipe()
	output, theirOutput, err3 := os.Pipe()
	defer closeAll(theirRequests, theirReplies, theirOutput)
	err := errors.Join(err1, err2, err3)
	w := &workerProcess{
		requests: requests, replies: replies, output: output,
		replyDecoder: json.NewDecoder(replies), lines: bufio.NewReaderSize(output, maxLine),
	}
	if err == nil {
		cmd := exec.Command(e.WorkerCommand[0], e.WorkerCommand[1:]...)
		cmd.Args[0] = "poolkeeper" // for ps, where the path may be /proc/self/exe
		cmd.Stdin, cmd.Stdout, cmd.Stderr = theirRequests, theirOutput, theirOutput
		cmd.ExtraFiles = []*os.File{theirReplies}
		// It outlives a killed service just long enough to end its plugin.
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		w.Process, err = e.children.Start(cmd, map[string]string{"GOGC": "off"}) // until worker.Main, to start faster
	}
	if err != nil {
		closeAll(requests, replies, output)
		return nil, fmt.Errorf("start a worker: %w", err)
	}
	if err := json.NewEncoder(requests).Encode(e.Key); err != nil {
		return nil, errors.Join(fmt.Errorf("send the worker its key: %w", err), w.stop())
	}
	return w, nil
}

// maxLine is the longest line of log kept; a credential must fit to be redacted.
const maxLine = 16 << 10

func (w *workerProcess) send(request worker.Request) error {
	return json.NewEncoder(w.requests).Encode(request)
}

// call sends a request, passes on its log and answers its questions. An error means that the worker died.
func (w *workerProcess) call(
	request worker.Request, log func(line string), statusOf programs.StatusOf,
) (worker.Reply, error) {
	w.commands++
	var reply worker.Reply
	if err := w.send(request); err != nil {
		return reply, err
	}
	for {
		line, err := readLine(w.lines)
		if err != nil {
			return reply, err
		}
		if line == worker.EndOfLog {
			return reply, w.replyDecoder.Decode(&reply)
		}
		if question, asked := strings.CutPrefix(line, worker.Question); !asked {
			log(line)
		} else if err := w.answer(question, statusOf); err != nil {
			return reply, err
		}
	}
}

func (w *workerProcess) answer(question string, statusOf programs.StatusOf) error {
	var ids []string
	if err := json.Unmarshal([]byte(question), &ids); err != nil {
		return err
	}
	return w.send(worker.Request{Op: worker.Answer, Statuses: statusOf(ids)})
}

func readLine(r *bufio.Reader) (string, error) {
	line, tooLong, err := r.ReadLine()
	if !tooLong {
		return string(line), err
	}
	for tooLong && err == nil {
		_, tooLong, err = r.ReadLine()
	}
	return "[a line too long to keep]", err
}

func (w *workerProcess) stop() error {
	defer closeAll(w.requests, w.replies, w.output)
	return w.Stop()
}

// closeAll closes pipes, which have nothing to flush.
func closeAll(pipes ...io.Closer) {
	for _, pipe := range pipes {
		_ = pipe.Close()
	}
}
