package berth

import (
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"

	"berth.local/shims/go/internal/shimpb"
)

var errNoVictim = errors.New("preempting there would not help")

// deliver is the courier: the goroutine that calls the shim.
func (s *session) deliver() {
	var reporting sync.WaitGroup
	reporting.Go(func() { s.reporter.run(s.callback, s.over) })
	s.mu.Lock()
	for s.cause == nil {
		if len(s.batches) == 0 {
			s.changed.Wait()
			continue
		}
		next := s.batches[0]
		s.mu.Unlock()
		for _, notice := range next.notices {
			s.deliverNotice(notice)
		}
		s.mu.Lock()
		s.batches[0], s.batches = batch{}, s.batches[1:]
		s.batchBytes -= next.bytes
		if s.behind && len(s.batches) == 0 {
			s.behind = false
			s.changed.Broadcast()
		}
		s.flush()
	}
	rm := s.opening.Registration.RmID
	s.mu.Unlock()
	reporting.Wait()
	if s.cause != errStopped {
		s.options.OnLost(rm, s.cause)
	}
}

// call runs the shim's code, unless the session is over.
func (s *session) call(code func() error) error {
	if isClosed(s.over) {
		return errStopped
	}
	return code()
}

func (s *session) deliverNotice(notice *shimpb.Notice) {
	switch kind := notice.Kind.(type) {
	case *shimpb.Notice_Allocations:
		s.tellAllocations(kind.Allocations)
	case *shimpb.Notice_Applications:
		s.tell(func() error { return s.callback.UpdateApplication(kind.Applications) })
	case *shimpb.Notice_Nodes:
		s.tell(func() error { return s.callback.UpdateNode(kind.Nodes) })
	case *shimpb.Notice_Proposal:
		s.considerProposal(kind.Proposal)
	case *shimpb.Notice_Question:
		s.considerQuestion(kind.Question)
	case *shimpb.Notice_Unschedulable, *shimpb.Notice_Events:
		// By way of the courier, so that none overtakes the news before it.
		s.reporter.add(notice)
	}
}

func (s *session) tell(update func() error) {
	if err := s.call(update); err != nil && err != errStopped {
		slog.Warn("the shim failed to take a response of Berth's, which is not repeated", "cause", err)
	}
}

func (s *session) tellAllocations(response *si.AllocationResponse) {
	s.reporter.withdraw(response.New, response.Released)
	s.tell(func() error { return s.callback.UpdateAllocation(response) })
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

func (s *session) reply(answer *shimpb.Answer) {
	// Fewer wait for the end of their commit or a tick, since waking the writer
	// for each would cost more than the placement.
	const wakeBytes = 2048
	s.mu.Lock()
	defer s.mu.Unlock()
	held := len(s.log.held) > 0
	if s.log.addAnswer(answer); held || len(s.log.answers) >= wakeBytes {
		s.flush()
	}
}

// holdRequests keeps back the shim's requests until the next reply.
func (s *session) holdRequests() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.log.holding = true
}

func (s *session) predicate(args *si.PredicatesArgs) error {
	return s.call(func() error { return s.callback.Predicates(args) })
}

func (s *session) considerProposal(proposal *shimpb.Proposal) {
	answer := &shimpb.Answer{Id: proposal.Id}
	members := proposal.Members
	passes := func(i int) bool {
		return note(answer, i, s.predicate(&si.PredicatesArgs{AllocationKey: members[i].AllocationKey, NodeID: members[i].NodeID, Allocate: true}))
	}
	deliver := func(i int) { s.tellAllocations(&si.AllocationResponse{New: members[i : i+1 : i+1]}) }

	assumed := assumptions{session: s}
	for i := range members {
		ok := passes(i)
		if proposal.InTurn && !(ok && note(answer, i, assumed.add(members[i]))) {
			break
		}
	}
	assumed.forget()
	switch {
	case len(answer.Refusals) > 0:
		s.reply(answer)
	case len(members) == 1:
		s.reply(answer)
		deliver(0)
	default:
		// Unless it was assumed, a member that is delivered may rule out a later one.
		for i := range members {
			if i == 0 || proposal.InTurn || passes(i) {
				s.holdRequests()
				deliver(i)
			}
		}
		answer.PartlyDelivered = len(answer.Refusals) > 0
		s.reply(answer)
	}
}

func (s *session) considerQuestion(question *shimpb.Question) {
	answer := &shimpb.Answer{Id: question.Id}
	checks := question.Checks
	assumed := assumptions{session: s}
	assume := func(i int) bool {
		if args := checks[i].GetPreemption(); args != nil {
			return note(answer, i, assumed.add(args))
		}
		return note(answer, i, assumed.add(checks[i].GetPredicates()))
	}
	for i := 0; i < len(checks); {
		member := checks[i].Member
		var passed []int
		for ; i < len(checks) && checks[i].Member == member; i++ {
			if note(answer, i, s.check(checks[i], answer)) {
				passed = append(passed, i)
			}
		}
		if member != 0 && !slices.ContainsFunc(passed, assume) {
			break
		}
	}
	assumed.forget()
	s.reply(answer)
}

// check adds the last victim to the answer, if the check has victims.
func (s *session) check(check *shimpb.Check, answer *shimpb.Answer) error {
	args := check.GetPreemption()
	if args == nil {
		return s.predicate(check.GetPredicates())
	}
	var response *si.PreemptionPredicatesResponse
	verdict := s.call(func() error {
		if response = s.callback.PreemptionPredicates(args); !response.GetSuccess() || int(response.GetIndex()) >= len(args.PreemptAllocationKeys) {
			return errNoVictim
		}
		return nil
	})
	answer.LastVictims = append(answer.LastVictims, response.GetIndex())
	return verdict
}
