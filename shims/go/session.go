package berth

import (
	"crypto/rand"
	"sync"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"berth.local/shims/go/internal/ledger"
	"berth.local/shims/go/internal/shimpb"
)

const unansweredEntries = 2_000_000

var (
	errStopped = status.Error(codes.FailedPrecondition, "the registration was closed")
	errPaused  = status.Error(codes.Canceled, "the shim is registering again")
)

// A session is one registration of a shim, over any number of connections.
//
// The dialer (dialer.go) runs one connection after another and queues what
// arrives. The courier (courier.go) takes each notice through the ledger to the
// callback. The courier also replays, between two notices, so a replay never
// catches a gang half delivered.
type session struct {
	options  Options
	callback api.ResourceManagerCallback
	// The callback again, or nil.
	assumer Assumer
	// Closed when the first connection opens, and when the session is over.
	registered, over chan struct{}
	// Full during a call of configure, so that one goes at a time.
	configuring chan struct{}

	mu      sync.Mutex
	changed *sync.Cond
	// With the latest configuration.
	opening   *shimpb.Open
	addresses addressList
	outgoing  sendQueue
	ledger    *ledger.Ledger
	// It has been sent, if there is a connection.
	reload *reload
	// Nil between connections, and once the present one has been dropped.
	link   *link
	paused bool
	// Why it is over.
	cause error
}

type reload struct {
	request *si.UpdateConfigurationRequest
	result  chan error
}

func (r *reload) message() *shimpb.Request {
	return &shimpb.Request{Kind: &shimpb.Request_Configuration{Configuration: r.request}}
}

func newSession(options Options, registration *si.RegisterResourceManagerRequest, callback api.ResourceManagerCallback) *session {
	assumer, assumes := callback.(Assumer)
	s := &session{
		options: options, callback: callback, assumer: assumer,
		registered: make(chan struct{}), over: make(chan struct{}), configuring: make(chan struct{}, 1),
		opening: &shimpb.Open{
			Registration: registration, Incarnation: rand.Text(),
			Predicates: !options.NoPredicates, SchedulingStates: true, Events: true, Assumptions: assumes,
		},
		addresses: newAddressList(options),
	}
	s.changed = sync.NewCond(&s.mu)
	s.ledger = ledger.New(registration.RmID, &s.outgoing, time.Now)
	return s
}

// open returns once a server has taken the registration, or with why none has.
func (s *session) open() error {
	go s.dial()
	select {
	case <-s.registered:
		return nil
	case <-s.over:
		return s.cause
	case <-time.After(s.options.CallTimeout):
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return status.Errorf(codes.Unavailable, "cannot register within %v at %s", s.options.CallTimeout, s.addresses.summary())
}

func (s *session) submit(enter func(*ledger.Ledger)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.cause != nil:
		return s.ended()
	case s.link != nil && s.outgoing.bytes > s.options.QueueBytes+s.link.replayBytes:
		return status.Errorf(codes.ResourceExhausted, "unsent requests exceed the adapter's limit of %d bytes", s.options.QueueBytes)
	case s.ledger.Unanswered() > unansweredEntries:
		return status.Errorf(codes.ResourceExhausted, "unanswered entries exceed the adapter's limit of %d", unansweredEntries)
	}
	enter(s.ledger)
	s.flush()
	return nil
}

// configure may be called by the callback, so it must not depend on the courier.
func (s *session) configure(request *si.UpdateConfigurationRequest) error {
	deadline := time.After(s.options.CallTimeout)
	err := status.Errorf(codes.Unavailable, "no scheduler answered the configuration within %v", s.options.CallTimeout)
	select {
	case s.configuring <- struct{}{}:
		defer func() { <-s.configuring }()
	case <-deadline:
		return err
	}

	call := &reload{request, make(chan error, 1)}
	s.mu.Lock()
	s.reload = call
	if s.link != nil {
		if s.link.replayed {
			s.ledger.SkipNumber()
		} else {
			s.link.beforeReplay++
		}
		s.outgoing.push(call.message())
		s.outgoing.holdForAnswer(false)
		s.flush()
	}
	s.mu.Unlock()

	select {
	case result := <-call.result:
		return result
	case <-s.over:
		err = s.ended()
	case <-deadline:
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reload == nil {
		return <-call.result
	}
	// The server may still apply it. The next one gets the old configuration.
	s.reload = nil
	s.drop(err)
	return err
}

// pause leaves the session without a connection, until it is undone.
func (s *session) pause(paused bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.paused = paused; paused {
		s.drop(errPaused)
	}
	s.changed.Broadcast()
}

// close lets no further callback begin.
func (s *session) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.end(errStopped)
}

func (s *session) ended() error {
	return status.Errorf(codes.FailedPrecondition, "the registration has ended: %s", status.Convert(s.cause).Message())
}

// The methods below need mu.

func (s *session) end(cause error) {
	if s.cause != nil {
		return
	}
	s.cause = cause
	s.drop(cause)
	close(s.over)
	s.changed.Broadcast()
}

func (s *session) flush() {
	if s.link == nil {
		return
	}
	select {
	case s.link.wake <- struct{}{}:
	default:
	}
}

// drop sees to it that nothing more of the connection is delivered.
func (s *session) drop(cause error) {
	if s.link == nil {
		return
	}
	s.link.cancel(cause)
	s.link.arrivals = nil
	s.link = nil
	s.outgoing = sendQueue{}
}
