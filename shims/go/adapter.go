// Package berth connects a shim written for YuniKorn's scheduler interface to
// Berth, in another process.
//
// An Adapter outlives its servers. It keeps the server's last checkpoint and the
// requests made since, and when a connection breaks it gives both to the next
// address. Meanwhile requests are taken as usual. The callback gets each answer
// and placement once, and nothing that shows the break.
//
// The callbacks of one registration come one at a time, on a goroutine of their
// own. UpdateContainerSchedulingState and SendEvent share a second one, and so may
// run beside the others. All may block, and may use the Adapter. Errors carry gRPC
// status codes.
package berth

//go:generate ./generate.sh

import (
	"sync"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"berth.local/shims/go/internal/shimpb"
)

// The server's limits, less room for the envelope.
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
// certificate is not trusted, PermissionDenied if ours is another RM's,
// Unimplemented if the server has no checkpoints.
func (a *Adapter) RegisterResourceManager(request *si.RegisterResourceManagerRequest, callback api.ResourceManagerCallback) (*si.RegisterResourceManagerResponse, error) {
	if callback == nil {
		return nil, status.Error(codes.InvalidArgument, "a registration needs a callback")
	}
	if _, err := encodeChecked(request, 0); err != nil {
		return nil, err
	}
	registration := &si.RegisterResourceManagerRequest{}
	proto.Merge(registration, request)
	a.registering.Lock()
	defer a.registering.Unlock()

	fresh := newSession(a.options, registration, callback)
	a.mu.Lock()
	old, stopped := a.sessions[registration.RmID], a.stopped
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
	a.sessions[registration.RmID] = fresh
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
	releases := request.GetReleases().GetAllocationsToRelease()
	s, err := a.submit(request.GetRmID(), len(request.GetAllocations())+len(releases), splitTakeBacks(request)...)
	if err == nil {
		s.reporter.withdraw(nil, releases)
	}
	return err
}

// UpdateApplication is as UpdateAllocation.
func (a *Adapter) UpdateApplication(request *si.ApplicationRequest) error {
	s, err := a.submit(request.GetRmID(), len(request.GetNew())+len(request.GetRemove()),
		&shimpb.Request{Kind: &shimpb.Request_Applications{Applications: request}})
	if err == nil {
		s.reporter.withdrawApplications(request.GetRemove())
	}
	return err
}

// UpdateNode is as UpdateAllocation.
func (a *Adapter) UpdateNode(request *si.NodeRequest) error {
	_, err := a.submit(request.GetRmID(), len(request.GetNodes()), &shimpb.Request{Kind: &shimpb.Request_Nodes{Nodes: request}})
	return err
}

// UpdateConfiguration reloads the queues and waits for the verdict. It is
// Unavailable if no server answers in time. The change then stays queued and is
// applied when one does, and a refusal is logged. Any other failure changes
// nothing.
func (a *Adapter) UpdateConfiguration(request *si.UpdateConfigurationRequest) error {
	s, encoded, err := a.prepare(request.GetRmID(), 0, &shimpb.Request{Kind: &shimpb.Request_Configuration{Configuration: request}})
	if err != nil {
		return err
	}
	return s.configure(proto.CloneOf(request), encoded[0])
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

func (a *Adapter) submit(rmID string, entries int, requests ...*shimpb.Request) (*session, error) {
	s, encoded, err := a.prepare(rmID, entries, requests...)
	if err != nil {
		return nil, err
	}
	return s, s.submit(encoded...)
}

// prepare finds the session, and encodes each request as a SessionRequest.
func (a *Adapter) prepare(rmID string, entries int, requests ...*shimpb.Request) (s *session, encoded [][]byte, err error) {
	a.mu.Lock()
	s = a.sessions[rmID]
	a.mu.Unlock()
	if s == nil {
		return nil, nil, status.Errorf(codes.FailedPrecondition, "rmID %q is not registered through this adapter", rmID)
	}
	encoded = make([][]byte, len(requests))
	for i := 0; i < len(requests) && err == nil; i++ {
		encoded[i], err = encodeChecked(&shimpb.SessionRequest{Requests: requests[i : i+1]}, entries)
	}
	return s, encoded, err
}

// encodeChecked refuses a request that would end the session instead of being
// answered, since in the log it would end every later session too.
func encodeChecked(request proto.Message, entries int) ([]byte, error) {
	data, err := proto.Marshal(request)
	switch {
	case err != nil:
		return nil, status.Errorf(codes.InvalidArgument, "the request cannot be encoded: %v", err)
	case len(data) > requestBytes:
		return nil, status.Errorf(codes.InvalidArgument, "a request of %d bytes reaches the limit of 64 MiB; split it", len(data))
	case entries > requestEntries:
		return nil, status.Errorf(codes.InvalidArgument, "a request of %d entries reaches the limit of 2,000,000; split it", entries)
	}
	return data, nil
}

// splitTakeBacks splits the request wherever its releases change between taking
// back and the rest. The number of that type is looked up by name, since the
// release of the interface module that we build with does not have it.
func splitTakeBacks(request *si.AllocationRequest) (parts []*shimpb.Request) {
	failed, defined := si.TerminationType_value["SCHEDULING_FAILED_ON_RM"]
	rest := request.GetReleases().GetAllocationsToRelease()
	run := func(takeBack bool) []*si.AllocationRelease {
		n := 0
		for n < len(rest) && (defined && int32(rest[n].GetTerminationType()) == failed) == takeBack {
			n++
		}
		first := rest[:n]
		rest = rest[n:]
		return first
	}
	for allocations := request.GetAllocations(); len(allocations)+len(rest) > 0; allocations = nil {
		if releases := run(false); len(allocations)+len(releases) > 0 {
			parts = append(parts, &shimpb.Request{Kind: &shimpb.Request_Allocations{Allocations: &si.AllocationRequest{
				Allocations: allocations, Releases: &si.AllocationReleasesRequest{AllocationsToRelease: releases},
			}}})
		}
		if releases := run(true); len(releases) > 0 {
			parts = append(parts, &shimpb.Request{Kind: &shimpb.Request_TakeBack{TakeBack: &shimpb.TakeBack{Allocations: releases}}})
		}
	}
	return parts
}
