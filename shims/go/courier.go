package berth

import (
	"errors"
	"log/slog"
	"slices"
	"strings"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"berth.local/shims/go/internal/shimpb"
)

var errNoVictim = errors.New("preempting there would not help")

// deliver is the goroutine that calls the shim. It holds mu, except while it
// decodes or is in the shim's code.
func (s *session) deliver() {
	s.mu.Lock()
	for s.cause == nil {
		l := s.link
		if l == nil || len(l.arrivals) == 0 {
			s.changed.Wait()
			continue
		}
		data := l.arrivals[0]
		l.arrivals[0], l.arrivals = nil, l.arrivals[1:]
		l.arrivedBytes -= len(data)
		response := &shimpb.SessionResponse{}
		var err error
		s.unlocked(func() { err = proto.Unmarshal(data, response) })
		if err != nil && s.link == l {
			s.drop(status.Errorf(codes.Internal, "a response cannot be decoded: %v", err))
		}
		for _, notice := range response.Notices {
			if s.link == l {
				s.deliverNotice(l, notice)
			}
		}
		s.flush()
	}
	rm := s.opening.Registration.RmID
	s.mu.Unlock()
	if s.cause != errStopped {
		s.options.OnLost(rm, s.cause)
	}
}

// unlocked makes a call, unless the session is over.
func (s *session) unlocked(call func()) {
	if s.cause != nil {
		return
	}
	s.mu.Unlock()
	defer s.mu.Lock()
	call()
}

func (s *session) deliverNotice(l *link, notice *shimpb.Notice) {
	if !l.replayed {
		l.replayed, s.outgoing.taking = true, true
		owed := s.ledger.Replay(l.beforeReplay)
		l.replayBytes = s.outgoing.bytes
		s.flush()
		s.tell(owed...)
		return
	}
	s.tell(s.ledger.Begin(notice.Handled)...)
	switch {
	case s.link != l:
		return
	case notice.GetProposal() != nil:
		s.considerProposal(l, notice.GetProposal())
	case notice.GetQuestion() != nil:
		s.considerQuestion(l, notice.GetQuestion())
	case s.ledger.Sift(notice):
		s.tell(notice)
	}
	if s.link == l {
		s.tell(s.ledger.End()...)
	}
}

// tell delivers what the ledger counts as told, whatever becomes of the
// connection meanwhile.
func (s *session) tell(notices ...*shimpb.Notice) {
	for _, notice := range notices {
		s.unlocked(func() {
			var err error
			switch kind := notice.Kind.(type) {
			case *shimpb.Notice_Allocations:
				err = s.callback.UpdateAllocation(kind.Allocations)
			case *shimpb.Notice_Applications:
				err = s.callback.UpdateApplication(kind.Applications)
			case *shimpb.Notice_Nodes:
				err = s.callback.UpdateNode(kind.Nodes)
			case *shimpb.Notice_Unschedulable:
				s.callback.UpdateContainerSchedulingState(kind.Unschedulable)
			case *shimpb.Notice_Events:
				s.callback.SendEvent(kind.Events.Records)
			}
			if err != nil {
				slog.Warn("the shim failed to take a response of Berth's, which is not repeated", "cause", err)
			}
		})
	}
}

// note returns whether the verdict is a yes.
func note(answer *shimpb.Answer, index int, verdict error) bool {
	const reasonBytes = 1024
	if verdict == nil {
		return true
	}
	refusal := &shimpb.Refusal{Index: uint32(index)}
	if len(answer.Refusals) == 0 {
		reason := verdict.Error()
		refusal.Reason = strings.ToValidUTF8(reason[:min(len(reason), reasonBytes)], "?")
	}
	answer.Refusals = append(answer.Refusals, refusal)
	return false
}

func (s *session) reply(l *link, answer *shimpb.Answer) {
	// Fewer wait for the end of their message or a tick, since waking the writer
	// for each would cost more than the placement.
	const batchBytes = 2048
	if s.link != l {
		return
	}
	s.outgoing.addAnswer(answer)
	s.outgoing.holdForAnswer(false)
	if s.outgoing.bytes > 0 || len(s.outgoing.answers) >= batchBytes {
		s.flush()
	}
}

// predicate asks the shim, unless the ledger knows better.
func (s *session) predicate(app string, args *si.PredicatesArgs) error {
	verdict := s.ledger.CheckWanted(app, args.GetAllocationKey(), args.GetNodeID())
	if verdict == nil {
		s.unlocked(func() { verdict = s.callback.Predicates(args) })
	}
	return verdict
}

// considerProposal finishes a gang that has begun even if its connection has
// gone. Its room is safe, since the replay comes later.
func (s *session) considerProposal(l *link, proposal *shimpb.Proposal) {
	answer := &shimpb.Answer{Id: proposal.Id}
	members := proposal.Members
	passes := func(i int) bool {
		args := &si.PredicatesArgs{AllocationKey: members[i].AllocationKey, NodeID: members[i].NodeID, Allocate: true}
		return note(answer, i, s.predicate(members[i].ApplicationID, args))
	}
	take := func(i int) bool { return note(answer, i, s.ledger.TakeProposed(members[i])) }
	deliver := func(i int) {
		s.tell(&shimpb.Notice{Kind: &shimpb.Notice_Allocations{Allocations: &si.AllocationResponse{New: members[i : i+1 : i+1]}}})
	}

	assumed := assumptions{session: s}
	for i := 0; i < len(members) && s.link == l; i++ {
		ok := passes(i)
		if proposal.InTurn && !(ok && note(answer, i, assumed.add(members[i]))) {
			break
		}
	}
	assumed.forget()
	if s.link != l || len(members) == 0 || len(answer.Refusals) > 0 || !take(0) {
		s.reply(l, answer)
		return
	}
	if len(members) == 1 {
		s.reply(l, answer)
		deliver(0)
		return
	}
	// Unless it was assumed, a member that is delivered may rule out a later one.
	for i := range members {
		if i == 0 || (proposal.InTurn || passes(i)) && take(i) {
			if s.link == l {
				s.outgoing.holdForAnswer(true)
			}
			deliver(i)
		}
	}
	answer.PartlyDelivered = len(answer.Refusals) > 0
	s.reply(l, answer)
}

func (s *session) considerQuestion(l *link, question *shimpb.Question) {
	answer := &shimpb.Answer{Id: question.Id}
	checks := question.Checks
	assumed := assumptions{session: s}
	assume := func(i int) bool {
		if args := checks[i].GetPreemption(); args != nil {
			return note(answer, i, assumed.add(args))
		}
		return note(answer, i, assumed.add(checks[i].GetPredicates()))
	}
	for i := 0; i < len(checks) && s.link == l; {
		member := checks[i].Member
		var passed []int
		for ; i < len(checks) && checks[i].Member == member && s.link == l; i++ {
			if note(answer, i, s.check(checks[i], answer)) {
				passed = append(passed, i)
			}
		}
		if member != 0 && !slices.ContainsFunc(passed, assume) {
			break
		}
	}
	assumed.forget()
	s.reply(l, answer)
}

// check adds the last victim to the answer, if the check has victims.
func (s *session) check(check *shimpb.Check, answer *shimpb.Answer) error {
	args := check.GetPreemption()
	if args == nil {
		return s.predicate(applicationOf(check.GetPredicates()), check.GetPredicates())
	}
	var response *si.PreemptionPredicatesResponse
	verdict := s.ledger.CheckWanted(applicationOf(args), args.AllocationKey, args.NodeID)
	if verdict == nil {
		s.unlocked(func() { response = s.callback.PreemptionPredicates(args) })
		if !response.GetSuccess() || int(response.GetIndex()) >= len(args.PreemptAllocationKeys) {
			verdict = errNoVictim
		}
	}
	answer.LastVictims = append(answer.LastVictims, response.GetIndex())
	return verdict
}

// applicationOf reads the field applicationID, which Berth adds to the arguments
// of both predicates and the interface module does not know.
func applicationOf(args proto.Message) string {
	const field = 100
	for data := []byte(args.ProtoReflect().GetUnknown()); len(data) > 0; {
		number, kind, size := protowire.ConsumeField(data)
		if size < 0 {
			break
		}
		if number == field && kind == protowire.BytesType {
			id, _ := protowire.ConsumeString(data[protowire.SizeTag(field):])
			return id
		}
		data = data[size:]
	}
	return ""
}
