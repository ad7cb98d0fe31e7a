package berth

import (
	"cmp"
	"crypto/tls"
	"errors"
	"log/slog"
	"slices"
	"time"
)

// Options say where Berth is and how patient to be. Zero means the default.
type Options struct {
	// Addresses are HOST:PORT or unix:PATH. When one fails, the next is tried.
	Addresses []string
	// TLS is nil for a connection that is not encrypted. A client certificate
	// must name the rmID.
	TLS *tls.Config
	// NoPredicates takes every predicate for a yes, without asking.
	NoPredicates bool

	// CallTimeout is how long RegisterResourceManager and UpdateConfiguration
	// wait for a server. The default is 30 s.
	CallTimeout time.Duration
	// A server that says nothing for SilenceLimit has failed. The default is
	// 10 s. An idle one pings every 2 s at the latest.
	SilenceLimit time.Duration
	// The pause after all addresses have failed doubles from FirstBackoff (50 ms)
	// to MaxBackoff (5 s).
	FirstBackoff, MaxBackoff time.Duration
	// QueueBytes is the most that a registration holds of requests that no server
	// has handled, again of notices not yet delivered, and again of scheduling
	// states and events. The default is 256 MiB.
	QueueBytes int

	// OnConnection hears nil when a session opens, and the cause when one ends or
	// cannot be opened. It must not block. The default logs through log/slog.
	OnConnection func(address string, err error)
	// OnLost follows the last callback of a registration that the adapter has
	// given up. With the code Aborted, another shim has taken the rmID and this
	// one must not register again. The default logs through log/slog.
	OnLost func(rmID string, err error)
}

func (o Options) withDefaults() (Options, error) {
	if len(o.Addresses) == 0 || slices.Contains(o.Addresses, "") {
		return o, errors.New("berth: Addresses needs at least one HOST:PORT or unix:PATH, and no empty one")
	}
	if min(o.CallTimeout, o.SilenceLimit, o.FirstBackoff, o.MaxBackoff) < 0 || o.QueueBytes < 0 {
		return o, errors.New("berth: no duration or size in Options may be negative")
	}
	o.Addresses = slices.Clone(o.Addresses)
	o.CallTimeout = cmp.Or(o.CallTimeout, 30*time.Second)
	o.SilenceLimit = cmp.Or(o.SilenceLimit, 10*time.Second)
	o.FirstBackoff = cmp.Or(o.FirstBackoff, 50*time.Millisecond)
	o.MaxBackoff = cmp.Or(o.MaxBackoff, 5*time.Second)
	o.QueueBytes = cmp.Or(o.QueueBytes, 256<<20)
	if o.OnConnection == nil {
		o.OnConnection = func(address string, err error) {
			if err == nil {
				slog.Info("registered with Berth", "address", address)
			} else {
				slog.Warn("no session with Berth", "address", address, "cause", err)
			}
		}
	}
	if o.OnLost == nil {
		o.OnLost = func(rmID string, err error) {
			slog.Error("the registration with Berth has ended for good", "rmID", rmID, "cause", err)
		}
	}
	return o, nil
}
