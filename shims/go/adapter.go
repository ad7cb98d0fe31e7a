// Package berth connects a shim written for YuniKorn's scheduler interface to
// Berth, in another process.
//
// An Adapter outlives its servers. It keeps a ledger of nodes, applications, asks
// and allocations, and when a connection breaks it registers with the next
// address and replays. Meanwhile requests are taken as usual. The callback gets
// each answer and placement once, and nothing that shows the break.
//
// The callbacks of one registration come one at a time, on a goroutine of their
// own. They may block, and may use the Adapter. Errors carry gRPC status codes.
package berth

//go:generate ./generate.sh

import (
	"sync"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"berth.local/shims/go/internal/ledger"
)

// The server's limits, less room for the envelope and for what a replay adds.
const (
	requestBytes   = 64<<20 - 64<<10
	requestEntries = 2_000_000 - 1
)

// An Adapter is safe for concurrent use.
type Adapter struct {
	options Options

	// Held for the whole of a registration, and taken before mu.
	registering sync.Mutex

	mu       sync.Mutex
	sessions map[string]*session
	// The registration in progress, if any.
	opening *session
	stopped bool
}

var _ api.SchedulerAPI = (*Adapter)(nil)

// New does not connect yet.
func New(options Options) (*Adapter, error) {
	options, err := options.withDefaults()
	if err != nil {
		return nil, err
	}
	return &Adapter{options: options, sessions: map[string]*session{}}, nil
}

// RegisterResourceManager returns once a server has taken the registration. For
// a known rmID it starts afresh. A failure changes nothing: Unavailable if no
// address answers in time, InvalidArgument for bad queues, Unauthenticated if a
// certificate is not trusted, PermissionDenied if ours is another RM's.
func (a *Adapter) RegisterResourceManager(request *si.RegisterResourceManagerRequest, callback api.ResourceManagerCallback) (*si.RegisterResourceManagerResponse, error) {
	if callback == nil {
		return nil, status.Error(codes.InvalidArgument, "a registration needs a callback")
	}
	request, err := copyOf(request, 0)
	if err != nil {
		return nil, err
	}
	a.registering.Lock()
	defer a.registering.Unlock()

	fresh := newSession(a.options, request, callback)
	a.mu.Lock()
	old, stopped := a.sessions[request.RmID], a.stopped
	a.opening = fresh
	a.mu.Unlock()
	if stopped {
		return nil, errStopped
	}
	// The server would abort the old session. If the new one fails instead, the
	// old one comes back as after any break.
	if old != nil {
		old.pause(true)
		defer old.pause(false)
	}
	if err := fresh.open(); err != nil {
		fresh.close()
		return nil, err
	}
	if old != nil {
		old.close()
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.sessions[request.RmID] = fresh
	go fresh.deliver()
	return &si.RegisterResourceManagerResponse{}, nil
}

// UpdateAllocation queues the request, as do UpdateApplication and UpdateNode,
// in one order for all three. None waits for a callback or a server. An error
// means that nothing was queued.
//
// If the interface module in this program defines the termination type
// SCHEDULING_FAILED_ON_RM, such a release makes its allocation pending again.
func (a *Adapter) UpdateAllocation(request *si.AllocationRequest) error {
	entries := len(request.GetAllocations()) + len(request.GetReleases().GetAllocationsToRelease())
	return submit(a, request, entries, submitAllocations)
}

// UpdateApplication is as UpdateAllocation.
func (a *Adapter) UpdateApplication(request *si.ApplicationRequest) error {
	return submit(a, request, len(request.GetNew())+len(request.GetRemove()), (*ledger.Ledger).SubmitApplications)
}

// UpdateNode is as UpdateAllocation.
func (a *Adapter) UpdateNode(request *si.NodeRequest) error {
	return submit(a, request, len(request.GetNodes()), (*ledger.Ledger).SubmitNodes)
}

// UpdateConfiguration reloads the queues and waits for the verdict. A failure
// changes nothing. It is Unavailable if no server answers in time.
func (a *Adapter) UpdateConfiguration(request *si.UpdateConfigurationRequest) error {
	s, request, err := prepare(a, request, 0)
	if err != nil {
		return err
	}
	return s.configure(request)
}

// Stop ends every registration and drops what is still queued. It does not wait
// for a callback in progress, and may be called from one.
func (a *Adapter) Stop() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.stopped = true
	for _, s := range a.sessions {
		s.close()
	}
	if a.opening != nil {
		a.opening.close()
	}
}

type rmRequest interface {
	proto.Message
	GetRmID() string
}

func submit[R rmRequest](a *Adapter, request R, entries int, enter func(*ledger.Ledger, R)) error {
	s, request, err := prepare(a, request, entries)
	if err != nil {
		return err
	}
	return s.submit(func(l *ledger.Ledger) { enter(l, request) })
}

func prepare[R rmRequest](a *Adapter, request R, entries int) (*session, R, error) {
	a.mu.Lock()
	s := a.sessions[request.GetRmID()]
	a.mu.Unlock()
	if s == nil {
		return nil, request, status.Errorf(codes.FailedPrecondition, "rmID %q is not registered through this adapter", request.GetRmID())
	}
	request, err := copyOf(request, entries)
	return s, request, err
}

// copyOf returns the request as the server will read it, with no nil entry. It
// refuses one that would end the session instead of being answered, since in the
// ledger it would end every later session too.
func copyOf[R proto.Message](request R, entries int) (R, error) {
	data, err := proto.Marshal(request)
	switch {
	case err != nil:
		return request, status.Errorf(codes.InvalidArgument, "the request cannot be encoded: %v", err)
	case len(data) > requestBytes:
		return request, status.Errorf(codes.InvalidArgument, "a request of %d bytes reaches the limit of 64 MiB; split it", len(data))
	case entries > requestEntries:
		return request, status.Errorf(codes.InvalidArgument, "a request of %d entries reaches the limit of 2,000,000; split it", entries)
	}
	own := request.ProtoReflect().Type().New().Interface().(R)
	return own, proto.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(data, own)
}

// submitAllocations splits the request wherever its releases change between
// taking back and the rest. The number of that type is looked up by name, since
// the release of the interface module that we build with does not have it.
func submitAllocations(l *ledger.Ledger, request *si.AllocationRequest) {
	failed, defined := si.TerminationType_value["SCHEDULING_FAILED_ON_RM"]
	rest := request.GetReleases().GetAllocationsToRelease()
	run := func(takeBack bool) []*si.AllocationRelease {
		n := 0
		for n < len(rest) && (defined && int32(rest[n].TerminationType) == failed) == takeBack {
			n++
		}
		first := rest[:n]
		rest = rest[n:]
		return first
	}
	for allocations := request.Allocations; len(allocations)+len(rest) > 0; allocations = nil {
		if releases := run(false); len(allocations)+len(releases) > 0 {
			l.SubmitAllocations(&si.AllocationRequest{
				Allocations: allocations, Releases: &si.AllocationReleasesRequest{AllocationsToRelease: releases},
			})
		}
		if releases := run(true); len(releases) > 0 {
			l.SubmitTakeBack(releases)
		}
	}
}
