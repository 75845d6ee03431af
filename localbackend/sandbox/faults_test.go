package sandbox

import (
	"bufio"
	"net"
	"testing"
	"time"
)

// openGate returns faults' gate address, and a function that runs held while an operation waits at it.
func (s *stack) openGate() (string, func(line string, held func())) {
	listener := must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	s.Cleanup(func() { s.ok(listener.Close()) })
	s.ok(listener.SetDeadline(time.Now().Add(time.Minute)))
	return listener.Addr().String(), func(line string, held func()) {
		conn := must(listener.Accept())
		s.equal("gate line", must(bufio.NewReader(conn).ReadString('\n')), line+"\n")
		held()
		s.ok(conn.Close())
	}
}

func TestCancelEndsOnlyTheCreateInFlight(t *testing.T) {
	onEachCloud(t, func(s *stack) {
		gate, pass := s.openGate()
		s.ok(s.cloud.SetFaults(Faults{Delay: time.Hour, Gate: gate}))
		done := make(chan error, 1)
		go func() { done <- s.up("") }()
		pass("before create", func() { s.wantSizes() })
		pass("after create", func() { s.wantSizes(2) })
		must(s.Cancel(s.Context(), nil))
		s.fails(<-done, "context canceled")
		s.equal("ID is in state", s.id != "", s.provider != upcloud)

		s.ok(s.cloud.SetFaults(Faults{Delay: time.Millisecond}))
		s.ok(s.adopt(must(s.cloud.Pools())[0].ID))
		s.ok(s.destroy())
	})
}

func TestFailuresAreCounted(t *testing.T) {
	onEachCloud(t, func(s *stack) {
		s.ok(s.cloud.SetFaults(Faults{Fail: opCreate, Message: "out of stock", Times: 2}))
		s.fails(s.up(""), "out of stock")
		s.fails(s.up(""), "out of stock")
		s.wantSizes()
		s.ok(s.up(""))
	})
}

func TestFailureAfterTheEffectLosesTheID(t *testing.T) {
	onEachCloud(t, func(s *stack) {
		s.ok(s.cloud.SetFaults(Faults{Fail: opCreate, Message: "reply lost", After: true}))
		s.fails(s.up(""), "reply lost")
		s.equal("ID", s.id, "")
		s.wantSizes(2)
	})
}

func TestForbiddenRefreshFails(t *testing.T) {
	for p, phrase := range map[*provider]string{
		scaleway: "insufficient permissions", upcloud: "403", gcp: "Error 403", openstack: "got 403",
	} {
		s := newStack(t, p)
		s.ok(s.up(""))
		s.ok(s.cloud.SetFaults(Faults{Forbidden: true}))
		s.fails(s.refresh(), phrase)
	}
}

func TestBadFaultsAreRefused(t *testing.T) {
	s := newStack(t, scaleway)
	for _, gate := range []string{"192.0.2.1:80", "gate.invalid:80", ":80", "127.0.0.1"} {
		s.fails(s.cloud.SetFaults(Faults{Gate: gate}), "not a loopback")
	}
	s.fails(s.cloud.SetFaults(Faults{Fail: "explode"}), "choose create")
	s.fails(s.cloud.SetFaults(Faults{Times: -1}), "negative")
}
