package berth

import (
	"bytes"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

func TestConfigurationMadeWithNoServerIsAppliedWhenOneAnswers(t *testing.T) {
	s := newServer(t)
	r := newRecorder(t, Options{Addresses: []string{s.address}, CallTimeout: time.Second})
	r.begin()
	s.kill()
	for _, name := range []string{"c", "b a d"} {
		err := r.UpdateConfiguration(&si.UpdateConfigurationRequest{RmID: "rm", Config: queues(name)})
		expectCause(t, err, codes.Unavailable, "stays queued")
	}
	// The second server has the queue from `open`, since the request is handled.
	for _, id := range []string{"first", "second"} {
		s.start()
		must(t, r.UpdateApplication(newApplication(id, "c")))
		r.expect("accepted " + id)
		s.kill()
	}
}

func TestBlockedSchedulingStateHoldsUpNoProposalAndIsNotToldWhatIsPlaced(t *testing.T) {
	r := newRecorder(t, Options{Addresses: []string{newServer(t).address}})
	r.reported = make(chan bool)
	r.predicate = func(args *si.PredicatesArgs) error {
		if args.AllocationKey == "fits" || args.AllocationKey == "later" && args.NodeID == "z" {
			return nil
		}
		return errors.New("tainted")
	}
	r.begin()
	r.ask("first")
	r.expect("no node for first")
	r.ask("later")
	r.ask("cancelled")
	r.ask("last")
	reporter := r.sessions["rm"].reporter
	if !eventually(func() bool {
		reporter.mu.Lock()
		defer reporter.mu.Unlock()
		return reporter.states.Len() == 3
	}) {
		t.Fatal("the three were not reported")
	}
	r.ask("fits")
	r.expect("new fits on n")
	must(t, r.UpdateNode(newNode("z", 2)))
	r.expect("accepted z", "new later on z")
	must(t, r.UpdateAllocation(newRelease("app", "cancelled", si.TerminationType_STOPPED_BY_RM)))
	close(r.reported)
	r.expect("no node for last")
}

func TestDamagedRecordsEndInOnLostOnceEveryServerHasRefusedThem(t *testing.T) {
	first, second := newServer(t), newServer(t)
	r := newRecorder(t, Options{Addresses: []string{first.address, second.address}})
	r.begin()
	second.kill()
	first.kill()
	session := r.sessions["rm"]
	if !eventually(func() bool {
		session.mu.Lock()
		defer session.mu.Unlock()
		for id := range session.checkpoint.records {
			session.checkpoint.records[id] = bytes.Repeat([]byte{0xff}, 9)
		}
		return session.link == nil
	}) {
		t.Fatal("the break went unnoticed")
	}
	first.start()
	second.start()
	r.expect("lost DataLoss")
	expectCause(t, r.cause, codes.DataLoss, first.address)
	expectCause(t, r.cause, codes.DataLoss, second.address)
	expectCause(t, r.cause, codes.DataLoss, "record")
	newRecorder(t, Options{Addresses: []string{first.address}}).begin()
}

func TestFullLogRefusesSendsUntilAServerHasHandledIt(t *testing.T) {
	s := newServer(t)
	r := newRecorder(t, Options{Addresses: []string{s.address}, QueueBytes: 1000})
	r.begin()
	s.kill()
	var taken []string
	for {
		id := fmt.Sprint("node-", len(taken))
		if err := r.UpdateNode(newNode(id, 0)); err != nil || len(taken) == 100 {
			expectCode(t, err, codes.ResourceExhausted)
			break
		}
		taken = append(taken, "accepted "+id)
	}
	s.start()
	r.expect(taken...)
	r.ask("a")
	r.expect("new a on n")
}

func TestCallbackThatFallsBehindLosesTheConnectionAndNoNotice(t *testing.T) {
	changes, proceed := make(chan codes.Code, 100), make(chan bool)
	r := newRecorder(t, Options{
		Addresses: []string{newServer(t).address}, QueueBytes: 1000,
		OnConnection: func(_ string, err error) { changes <- status.Code(err) },
	})
	r.predicate = func(*si.PredicatesArgs) error {
		proceed <- true
		<-proceed
		return nil
	}
	r.begin()
	<-changes
	r.ask("a")
	<-proceed
	request, want := &si.NodeRequest{RmID: "rm"}, []string{"new a on n"}
	for i := range 200 {
		id := fmt.Sprint("node-", i)
		request.Nodes, want = append(request.Nodes, newNode(id, 0).Nodes...), append(want, "accepted "+id)
	}
	must(t, r.UpdateNode(request))
	if code := <-changes; code != codes.ResourceExhausted {
		t.Fatalf("the connection ended with %v", code)
	}
	select {
	case <-changes:
		t.Fatal("it dialled before the callback had caught up")
	case <-time.After(300 * time.Millisecond):
	}
	close(proceed)
	r.expect(want...)
	must(t, r.UpdateAllocation(newRelease("app", "a", si.TerminationType_STOPPED_BY_RM)))
	r.expect("released a")
}
