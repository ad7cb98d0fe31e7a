package berth

import (
	"bytes"
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"berth.local/shims/go/internal/shimpb"
)

const (
	tick      = 100 * time.Millisecond
	pingAfter = time.Second
)

var errNoCheckpoints = status.Error(codes.Unimplemented, "this server has no checkpoints; upgrade Berth's servers before their clients")

// A link is what a session knows of one connection. The session's mu guards it.
type link struct {
	cancel context.CancelCauseFunc
	// Tells the writer that there is something to write.
	wake chan struct{}
	// What goes before the log: `open`, and after `opened` the parts of `restore`.
	preamble []*shimpb.Request
	openedAt time.Time
	// Notices whose commit is not whole yet.
	held []*shimpb.Notice
}

// rawCodec leaves the encoding to the session, which joins and counts bytes.
type rawCodec struct{}

func (rawCodec) Name() string                        { return "proto" }
func (rawCodec) Marshal(message any) ([]byte, error) { return message.([]byte), nil }
func (rawCodec) Unmarshal(data []byte, message any) error {
	*message.(*[]byte) = bytes.Clone(data)
	return nil
}

func (s *session) dial() {
	for {
		pause, ok := s.attempt()
		if !ok {
			return
		}
		select {
		case <-s.over:
		// Shims that lost one server together should not all return together.
		case <-time.After(pause/2 + rand.N(pause/2+1)):
		}
	}
}

// attempt returns the pause before the next, if there is to be one.
func (s *session) attempt() (time.Duration, bool) {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	l := &link{cancel: cancel, wake: make(chan struct{}, 1)}

	s.mu.Lock()
	defer s.mu.Unlock()
	for (s.paused || s.behind) && s.cause == nil {
		s.changed.Wait()
	}
	if s.cause != nil {
		return 0, false
	}
	s.link = l
	s.opening.Attempt++
	l.preamble = []*shimpb.Request{{Kind: &shimpb.Request_Open{Open: proto.CloneOf(s.opening)}}}
	address := s.addresses.current()

	s.mu.Unlock()
	cause := s.converse(ctx, l, address)
	s.mu.Lock()
	s.drop(cause)
	if s.cause != nil || context.Cause(ctx) == errPaused {
		return 0, true
	}
	var lasted time.Duration
	// A server can refuse the records only after `opened`.
	if !l.openedAt.IsZero() && status.Code(cause) != codes.DataLoss {
		lasted = max(time.Since(l.openedAt), 1)
	}
	pause, verdict := s.addresses.noteEnd(cause, lasted)
	s.report(address, cause)
	if verdict != nil {
		s.end(verdict)
	}
	return pause, true
}

func (s *session) report(address string, err error) {
	s.mu.Unlock()
	defer s.mu.Lock()
	s.options.OnConnection(address, err)
}

// converse runs one call, on a channel of its own, and returns why it ended.
func (s *session) converse(ctx context.Context, l *link, address string) error {
	security := insecure.NewCredentials()
	if s.options.TLS != nil {
		security = credentials.NewTLS(s.options.TLS)
	}
	channel, err := grpc.NewClient(address, grpc.WithTransportCredentials(security), grpc.WithDisableServiceConfig())
	if err != nil {
		return status.Error(codes.InvalidArgument, err.Error())
	}
	defer channel.Close()
	silence := time.AfterFunc(s.options.SilenceLimit, func() {
		l.cancel(status.Errorf(codes.Unavailable, "nothing was heard for %v", s.options.SilenceLimit))
	})
	defer silence.Stop()

	// One proposal holds a whole gang.
	stream, err := channel.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true},
		"/berth.v1.Shim/Session", grpc.ForceCodec(rawCodec{}), grpc.MaxCallRecvMsgSize(1<<31-1))
	var writer sync.WaitGroup
	if err == nil {
		writer.Go(func() { s.write(l, stream) })
	}
	for err == nil {
		var data []byte
		if err = stream.RecvMsg(&data); err == nil {
			s.received(l, address, data)
			silence.Reset(s.options.SilenceLimit)
		}
	}
	writer.Wait()

	end := status.Convert(err)
	switch {
	case end.Code() == codes.Aborted:
		return err
	case context.Cause(ctx) != nil:
		return context.Cause(ctx)
	case end.Code() == codes.Unknown:
		return status.Errorf(codes.Unavailable, "the server ended the session: %v", err)
	case end.Code() == codes.Unavailable && s.options.TLS != nil:
		return explainTLSFailure(end.Message())
	}
	return err
}

// gRPC reports every failure to connect as Unavailable, so its words must tell.
func explainTLSFailure(message string) error {
	says := func(signs ...string) bool {
		return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(message, sign) })
	}
	switch {
	case says("handshake failed: tls: ", "remote error: tls: "):
		return status.Errorf(codes.Unauthenticated, "the TLS handshake failed: %s", message)
	case says("preface", "initial settings frame"):
		return status.Errorf(codes.Unavailable, "%s: %s", hungUp, message)
	}
	return status.Error(codes.Unavailable, message)
}

// write returns when the stream has ended. The reader learns why.
func (s *session) write(l *link, stream grpc.ClientStream) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for wrote := time.Now(); ; {
		if message := s.nextMessage(l); len(message) > 0 || time.Since(wrote) >= pingAfter {
			if stream.SendMsg(message) != nil {
				return
			}
			wrote = time.Now()
			continue
		}
		select {
		case <-l.wake:
		case <-ticker.C:
		case <-stream.Context().Done():
			return
		}
	}
}

func (s *session) nextMessage(l *link) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.link != l:
		return nil
	case len(l.preamble) > 0:
		message := encode(&shimpb.SessionRequest{Requests: l.preamble[:1]})
		l.preamble[0], l.preamble = nil, l.preamble[1:]
		return message
	case l.openedAt.IsZero():
		return nil
	}
	return s.log.take()
}

func (s *session) received(l *link, address string, data []byte) {
	response := &shimpb.SessionResponse{}
	err := proto.Unmarshal(data, response)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil && s.link == l {
		s.drop(status.Errorf(codes.Internal, "a response cannot be decoded: %v", err))
	}
	for _, notice := range response.Notices {
		if s.link != l {
			return
		}
		if l.openedAt.IsZero() {
			s.opened(l, address, notice)
			continue
		}
		l.held = append(l.held, notice)
		if part := notice.GetCommit(); part != nil && !part.More {
			s.commit(l.held)
			l.held = nil
		}
	}
}

// opened takes the first notice of a connection.
func (s *session) opened(l *link, address string, notice *shimpb.Notice) {
	if !notice.Checkpoints {
		s.drop(errNoCheckpoints)
		return
	}
	l.openedAt = time.Now()
	l.preamble, s.log.written = s.checkpoint.restore(s.log.sent), 0
	s.flush()
	if !isClosed(s.registered) {
		close(s.registered)
	}
	s.report(address, nil)
}
