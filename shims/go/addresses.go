package berth

import (
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// hungUp starts the message of an Unavailable. Berth gives no other sign of
// refusing a certificate, but a server that is dying may do the same.
const hungUp = "the server hung up at once, as Berth does if the client certificate is missing or not trusted"

// An addressList decides where to connect next, after what pause, and when to
// give up.
type addressList struct {
	options Options
	index   int
	// Since the last sound session.
	failures   int
	backoff    time.Duration
	everOpened bool
	// By address, since the last session that opened.
	causes []error
	// By address, in a row.
	hangUps []int
}

func newAddressList(options Options) addressList {
	n := len(options.Addresses)
	return addressList{options: options, backoff: options.FirstBackoff, causes: make([]error, n), hangUps: make([]int, n)}
}

func (a *addressList) current() string { return a.options.Addresses[a.index] }

// noteEnd follows an attempt, whose session lasted 0 if it did not open. It moves
// on, and returns the pause before the next or why there must be none.
func (a *addressList) noteEnd(cause error, lasted time.Duration) (pause time.Duration, verdict error) {
	if status.Code(cause) == codes.Aborted {
		return 0, cause
	}
	if lasted == 0 {
		const tellingHangUps = 3
		a.causes[a.index] = cause
		if message := status.Convert(cause).Message(); a.everOpened || !strings.HasPrefix(message, hungUp) {
			a.hangUps[a.index] = 0
		} else if a.hangUps[a.index]++; a.hangUps[a.index] >= tellingHangUps {
			a.causes[a.index] = status.Error(codes.Unauthenticated, message)
		}
	} else {
		a.everOpened = true
		clear(a.causes)
		// A session that either end soon finds fault with would only fail again.
		if status.Code(cause) == codes.Unavailable || lasted > a.options.MaxBackoff {
			a.failures, a.backoff = 0, a.options.FirstBackoff
		}
	}
	a.index = (a.index + 1) % len(a.causes)
	if a.failures++; a.failures%len(a.causes) == 0 {
		pause, a.backoff = a.backoff, min(2*a.backoff, a.options.MaxBackoff)
	}
	return pause, a.judge()
}

func isRefusal(cause error) bool {
	return slices.Contains([]codes.Code{
		codes.InvalidArgument, codes.PermissionDenied, codes.Unauthenticated, codes.Unimplemented, codes.DataLoss,
	}, status.Code(cause))
}

// judge needs a refusal from each address, since one standby must not end a
// registration that the others would take. Before the first session, it needs
// one refusal and no success, and hanging up three times in a row counts as one.
func (a *addressList) judge() error {
	refusal := slices.IndexFunc(a.causes, isRefusal)
	if refusal < 0 || slices.ContainsFunc(a.causes, func(cause error) bool {
		return cause == nil || a.everOpened && !isRefusal(cause)
	}) {
		return nil
	}
	return status.Errorf(status.Code(a.causes[refusal]), "cannot register at %s", a.summary())
}

// summary says how each address last failed.
func (a *addressList) summary() string {
	parts := make([]string, len(a.causes))
	for i, cause := range a.causes {
		parts[i] = a.options.Addresses[i] + ": no answer"
		if cause != nil {
			parts[i] = a.options.Addresses[i] + ": " + status.Convert(cause).Message()
		}
	}
	return strings.Join(parts, "; ")
}
