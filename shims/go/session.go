package berth

import (
	"crypto/rand"
	"log/slog"
	"sync"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"berth.local/shims/go/internal/shimpb"
)

var (
	errStopped = status.Error(codes.FailedPrecondition, "the registration was closed")
	errPaused  = status.Error(codes.Canceled, "the shim is registering again")
)

// A session is one registration of a shim, over any number of connections.
//
// The dialer (dialer.go) runs one connection after another, and hands whole
// commits to the session. The courier (courier.go) takes their notices to the
// callback, and knows nothing of connections.
type session struct {
	options  Options
	callback api.ResourceManagerCallback
	// The callback again, or nil.
	assumer  Assumer
	reporter *reporter
	// Closed when the first connection opens, and when the session is over.
	registered, over chan struct{}

	mu      sync.Mutex
	changed *sync.Cond
	// With the last configuration that was accepted.
	opening    *shimpb.Open
	addresses  addressList
	checkpoint checkpoint
	log        requestLog
	// By the number of their request.
	reloads map[uint64]*reload
	// For the courier, which removes each when it has delivered it.
	batches    []batch
	batchBytes int
	// Whether batchBytes has passed the limit since it was last 0.
	behind bool
	// Nil between connections, and once the present one has been dropped.
	link   *link
	paused bool
	// Why it is over.
	cause error
}

// A batch is what one commit has for the callback.
type batch struct {
	notices []*shimpb.Notice
	bytes   int
}

type reload struct {
	request *si.UpdateConfigurationRequest
	// Nil once the caller has stopped waiting.
	result chan error
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

func isClosed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}

func newSession(options Options, registration *si.RegisterResourceManagerRequest, callback api.ResourceManagerCallback) *session {
	assumer, assumes := callback.(Assumer)
	s := &session{
		options: options, callback: callback, assumer: assumer, reporter: newReporter(options.QueueBytes),
		registered: make(chan struct{}), over: make(chan struct{}),
		opening: &shimpb.Open{
			Registration: registration, Incarnation: rand.Text(), Checkpoints: true,
			Predicates: !options.NoPredicates, SchedulingStates: true, Events: true, Assumptions: assumes,
		},
		addresses: newAddressList(options), reloads: map[uint64]*reload{},
	}
	s.changed = sync.NewCond(&s.mu)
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

// submit logs all of the encoded requests, or none.
func (s *session) submit(requests ...[]byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.enter(requests...)
}

// configure may be called by the callback, so it must not depend on the courier.
func (s *session) configure(request *si.UpdateConfigurationRequest, encoded []byte) error {
	result := make(chan error, 1)
	call := &reload{request, result}
	s.mu.Lock()
	// The answer that it would wait for may be waiting for this call.
	s.log.stopHolding()
	err := s.enter(encoded)
	if err == nil {
		s.reloads[s.log.sent] = call
	}
	s.mu.Unlock()
	if err != nil {
		return err
	}

	select {
	case verdict := <-result:
		return verdict
	case <-s.over:
		err = s.ended()
	case <-time.After(s.options.CallTimeout):
		err = status.Errorf(codes.Unavailable,
			"no server answered within %v; the configuration stays queued, and is applied when one does", s.options.CallTimeout)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if call.result = nil; len(result) > 0 {
		return <-result
	}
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

func (s *session) enter(requests ...[]byte) error {
	if s.cause != nil {
		return s.ended()
	}
	if s.log.bytes > s.options.QueueBytes {
		return status.Errorf(codes.ResourceExhausted,
			"the requests that no server has handled exceed the adapter's limit of %d bytes", s.options.QueueBytes)
	}
	for _, request := range requests {
		s.log.add(request)
	}
	s.flush()
	return nil
}

// commit takes the notices of one whole commit, its own parts among them.
func (s *session) commit(notices []*shimpb.Notice) {
	var due batch
	for _, notice := range notices {
		switch notice.Kind.(type) {
		case *shimpb.Notice_Commit:
			s.checkpoint.apply(notice)
		case *shimpb.Notice_Configured:
			s.settle(notice.Handled, notice.GetConfigured())
		default:
			due.notices = append(due.notices, notice)
			due.bytes += proto.Size(notice)
		}
	}
	s.log.trim(s.checkpoint.handled, s.checkpoint.answered)
	if len(due.notices) == 0 {
		return
	}
	s.batches = append(s.batches, due)
	s.changed.Broadcast()
	if s.batchBytes += due.bytes; s.batchBytes > s.options.QueueBytes {
		s.behind = true
		s.drop(status.Errorf(codes.ResourceExhausted, "the callback is behind by more than the adapter's limit of %d bytes", s.options.QueueBytes))
	}
}

func (s *session) settle(number uint64, configured *shimpb.Configured) {
	call := s.reloads[number]
	if call == nil {
		return
	}
	delete(s.reloads, number)
	err := status.Error(codes.Code(configured.Code), configured.Message)
	if err == nil {
		s.opening.Registration.Config = call.request.Config
		s.opening.Registration.ExtraConfig = call.request.ExtraConfig
	}
	if call.result != nil {
		call.result <- err
	} else if err != nil {
		slog.Error("Berth has refused a configuration that was queued", "cause", err)
	}
}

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
	if s.link != nil {
		signal(s.link.wake)
	}
}

// drop sees to it that no further commit of the connection is taken.
func (s *session) drop(cause error) {
	if s.link != nil {
		s.link.cancel(cause)
		s.link = nil
	}
}
