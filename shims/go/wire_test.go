package berth

import (
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	"berth.local/shims/go/internal/shimpb"
)

// A fakeCall is the server's end of one connection, which a test plays by hand.
type fakeCall struct {
	t        *testing.T
	stream   grpc.ServerStream
	requests chan *shimpb.Request
	hangUp   chan bool
}

// newFakeServer answers `open`, and hands each call to the test.
func newFakeServer(t *testing.T, checkpoints bool) (address string, calls chan *fakeCall) {
	calls = make(chan *fakeCall, 100)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	fake := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		c := &fakeCall{t, stream, make(chan *shimpb.Request, 100), make(chan bool)}
		go func() {
			for message := new(shimpb.SessionRequest); stream.RecvMsg(message) == nil; message = new(shimpb.SessionRequest) {
				for _, request := range message.Requests {
					c.requests <- request
				}
			}
		}()
		<-c.requests
		c.send(&shimpb.Notice{Kind: &shimpb.Notice_Opened{}, Checkpoints: checkpoints})
		calls <- c
		select {
		case <-c.hangUp:
		case <-stream.Context().Done():
		}
		return io.EOF
	}))
	go fake.Serve(listener)
	t.Cleanup(fake.Stop)
	return listener.Addr().String(), calls
}

func (c *fakeCall) send(notices ...*shimpb.Notice) {
	if err := c.stream.SendMsg(&shimpb.SessionResponse{Notices: notices}); err != nil {
		c.t.Error(err)
	}
}

func (c *fakeCall) next() *shimpb.Request {
	c.t.Helper()
	select {
	case request := <-c.requests:
		return request
	case <-time.After(time.Minute):
		c.t.Fatal("no request came")
		return nil
	}
}

func commitPart(handled uint64, part *shimpb.Commit) *shimpb.Notice {
	return &shimpb.Notice{Handled: handled, Kind: &shimpb.Notice_Commit{Commit: part}}
}

func acceptedNode(id string) *shimpb.Notice {
	return &shimpb.Notice{Kind: &shimpb.Notice_Nodes{Nodes: &si.NodeResponse{Accepted: []*si.AcceptedNode{{NodeID: id}}}}}
}

func TestServerWithoutCheckpointsIsRefusedAndTheNextIsTried(t *testing.T) {
	old, _ := newFakeServer(t, false)
	expectCause(t, newRecorder(t, Options{Addresses: []string{old}}).register(""), codes.Unimplemented, "upgrade Berth's servers")
	upgraded, _ := newFakeServer(t, true)
	must(t, newRecorder(t, Options{Addresses: []string{old, upgraded}}).register(""))
}

func TestBreakDropsHalfACommitAndTheLogIsSentAgainUnchanged(t *testing.T) {
	address, calls := newFakeServer(t, true)
	r := newRecorder(t, Options{Addresses: []string{address}})
	must(t, r.register(""))
	c := <-calls
	if first := c.next().GetRestore(); !proto.Equal(first, &shimpb.Restore{Last: true}) {
		t.Fatalf("the first restore is %v", first)
	}
	must(t, r.UpdateNode(newNode("n", 1)))
	c.next()
	large := make([]byte, messageBytes)
	c.send(acceptedNode("n"),
		&shimpb.Notice{Kind: &shimpb.Notice_Proposal{Proposal: &shimpb.Proposal{Id: 1, Members: []*si.Allocation{{AllocationKey: "a", NodeID: "n"}}}}},
		commitPart(1, &shimpb.Commit{Clear: true, Put: []*shimpb.Record{{Id: 1, Bytes: large}, {Id: 2}}, More: true}),
		commitPart(1, &shimpb.Commit{Erase: []uint64{2, 3}, Put: []*shimpb.Record{{Id: 3, Bytes: large}}}))
	r.expect("accepted n", "new a on n")
	must(t, r.UpdateNode(newNode("z", 1)))
	unhandled := []*shimpb.Request{c.next(), c.next()}
	c.send(acceptedNode("never heard of"), commitPart(2, &shimpb.Commit{Clear: true, More: true}))
	close(c.hangUp)

	c = <-calls
	one, two := c.next().GetRestore(), c.next().GetRestore()
	var ids []uint64
	for _, record := range append(one.GetRecords(), two.GetRecords()...) {
		ids = append(ids, record.Id)
	}
	if slices.Sort(ids); !slices.Equal(ids, []uint64{1, 3}) || one.Last || !two.Last || two.Handled != 1 || two.Sent != 2 {
		t.Errorf("restored %v, with handled %d and sent %d", ids, two.Handled, two.Sent)
	}
	for _, want := range unhandled {
		if got := c.next(); !proto.Equal(got, want) {
			t.Errorf("sent %v, not %v", got, want)
		}
	}
	c.send(acceptedNode("z"), commitPart(2, &shimpb.Commit{}))
	r.expect("accepted z")
}

func TestAnswerOutlastsACommitThatHasNotHandledIt(t *testing.T) {
	address, calls := newFakeServer(t, true)
	must(t, newRecorder(t, Options{Addresses: []string{address}}).register(""))
	c := <-calls
	c.next()
	var answers []*shimpb.Request
	for id := range uint64(2) {
		c.send(&shimpb.Notice{Kind: &shimpb.Notice_Question{Question: &shimpb.Question{Id: id + 1}}}, commitPart(0, &shimpb.Commit{}))
		answers = append(answers, c.next())
	}
	close(c.hangUp)
	c = <-calls
	c.next()
	if got := c.next(); !proto.Equal(got, answers[0]) {
		t.Errorf("sent %v, not %v", got, answers[0])
	}
}

func TestReportsPastTheLimitCostTheOldestEventsFirst(t *testing.T) {
	r := newReporter(250)
	r.add(&shimpb.Notice{Kind: &shimpb.Notice_Unschedulable{Unschedulable: &si.UpdateContainerSchedulingStateRequest{AllocationKey: "a"}}})
	for _, id := range []string{"1", "2", "3"} {
		record := &si.EventRecord{ObjectID: id, Message: strings.Repeat("x", 100)}
		r.add(&shimpb.Notice{Kind: &shimpb.Notice_Events{Events: &shimpb.Events{Records: []*si.EventRecord{record}}}})
	}
	if r.states.Len() != 1 || len(r.events) != 2 || r.events[0].Records[0].ObjectID != "2" {
		t.Errorf("%d states are left, and the events %v", r.states.Len(), r.events)
	}
}

func TestReportsGoWithTheirApplicationOrWithAllItsAsks(t *testing.T) {
	r := newReporter(1000)
	for _, app := range []string{"removed", "emptied", "kept"} {
		for _, key := range []string{"a", "b"} {
			state := &si.UpdateContainerSchedulingStateRequest{ApplicationID: app, AllocationKey: key}
			r.add(&shimpb.Notice{Kind: &shimpb.Notice_Unschedulable{Unschedulable: state}})
		}
	}
	r.withdrawApplications([]*si.RemoveApplicationRequest{{ApplicationID: "removed"}})
	r.withdraw(nil, []*si.AllocationRelease{{ApplicationID: "emptied"}})
	if r.states.Len() != 2 || len(r.byAsk) != 1 || len(r.byAsk["kept"]) != 2 {
		t.Errorf("%d states are left: %v", r.states.Len(), r.byAsk)
	}
}

func TestRequestsMadeWhileAGangIsDeliveredFollowItsAnswer(t *testing.T) {
	address, calls := newFakeServer(t, true)
	r := newRecorder(t, Options{Addresses: []string{address}})
	asked := 0
	r.predicate = func(*si.PredicatesArgs) error {
		// The third call falls between the two deliveries.
		if asked++; asked == 3 {
			return r.UpdateNode(newNode("caused", 1))
		}
		return nil
	}
	must(t, r.register(""))
	c := <-calls
	c.next()
	members := []*si.Allocation{{AllocationKey: "a", NodeID: "n"}, {AllocationKey: "b", NodeID: "n"}}
	c.send(&shimpb.Notice{Kind: &shimpb.Notice_Proposal{Proposal: &shimpb.Proposal{Id: 1, Members: members}}}, commitPart(0, &shimpb.Commit{}))
	r.expect("new a on n", "new b on n")
	if first, second := c.next(), c.next(); first.GetAnswers() == nil || second.GetNodes() == nil {
		t.Errorf("sent %v, and then %v", first, second)
	}
}
