package berth

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

func TestFiftyKillsAndThreeFreezesGoUnnoticed(t *testing.T) {
	for _, predicates := range []bool{false, true} {
		t.Run(fmt.Sprint("predicates=", predicates), func(t *testing.T) {
			t.Parallel()
			runChaos(t, predicates, seed(t))
		})
	}
}

func runChaos(t *testing.T, predicates bool, seed uint64) {
	servers := []*server{newServer(t), newServer(t)}
	addresses := []string{servers[0].address, servers[1].address}
	sessions := make(chan int, 1000)
	var latest atomic.Int32
	adapter, err := New(Options{
		Addresses: addresses, NoPredicates: !predicates,
		SilenceLimit: 2500 * time.Millisecond, MaxBackoff: 100 * time.Millisecond,
		OnConnection: func(address string, err error) {
			if err == nil {
				latest.Store(int32(slices.Index(addresses, address)))
				sessions <- int(latest.Load())
			} else if status.Code(err) != codes.Unavailable {
				t.Errorf("%s: %v", address, err)
			}
		},
	})
	must(t, err)
	defer adapter.Stop()
	awaitSession := func() int {
		select {
		case <-sessions:
		case <-time.After(time.Minute):
			t.Fatal("the adapter did not come back")
		}
		for len(sessions) > 0 {
			<-sessions
		}
		return int(latest.Load())
	}

	l := startLoad(t, adapter, predicates, seed)
	var resting, done atomic.Bool
	var driver sync.WaitGroup
	defer driver.Wait()
	defer done.Store(true)
	driver.Go(func() {
		for ; !done.Load(); time.Sleep(2 * time.Millisecond) {
			l.step(!resting.Load())
		}
	})

	random := rand.New(rand.NewPCG(seed, 1))
	for round, serving := 1, awaitSession(); round <= 53 && !t.Failed(); round++ {
		// Half of the time, the other one is down until after the kill.
		victim, other, freezes := servers[serving], servers[1-serving], round%15 == 0
		if freezes || random.IntN(2) == 0 {
			other.start()
		}
		// A quarter fall within the restore, or just after it.
		longest := []int{4_000, 600_000, 600_000, 600_000}[random.IntN(4)]
		time.Sleep(time.Duration(random.IntN(longest)) * time.Microsecond)
		if freezes {
			must(t, victim.process.Process.Signal(syscall.SIGSTOP))
			serving = awaitSession()
			must(t, victim.process.Process.Signal(syscall.SIGCONT))
		} else {
			victim.kill()
			other.start()
			serving = awaitSession()
		}
	}

	resting.Store(true)
	var difference string
	if !eventually(func() bool {
		s := servers[latest.Load()]
		var root struct{ PendingResource map[string]int }
		s.get("queues", &root)
		books, outstanding := l.books()
		theirs := s.books()
		difference = fmt.Sprintf("outstanding %v\nshim %v\nserver %v, pending %v", outstanding, books, theirs, root.PendingResource)
		return t.Failed() || len(outstanding) == 0 && maps.Equal(books, theirs) &&
			len(books) == loadNodes+3 && root.PendingResource["vcore"] == oversizeCores*1000
	}) {
		t.Error(difference)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	t.Logf("%d placements, %d preemptions, %d replacements, %d refusals", l.placements, l.preemptions, l.replacements, l.refusals)
	l.check(l.preemptions > 0 && l.replacements > 0 && (l.refusals > 0) == predicates, "the load lacked something")
}
