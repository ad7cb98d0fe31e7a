package berth

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
)

// A server is a real `berth serve`, which comes back at the address where it was.
type server struct {
	t         *testing.T
	directory string
	address   string
	http      string
	process   *exec.Cmd
}

func newServer(t *testing.T, arguments ...string) *server {
	// That of t.TempDir can be too long for a socket's path.
	directory, err := os.MkdirTemp("", "berth-")
	must(t, err)
	s := &server{t: t, directory: directory, address: "unix:" + filepath.Join(directory, "grpc")}
	t.Cleanup(func() {
		s.kill()
		os.RemoveAll(directory)
	})
	s.start(arguments...)
	return s
}

// start does nothing if it runs.
func (s *server) start(arguments ...string) {
	if s.process != nil {
		return
	}
	program := cmp.Or(os.Getenv("BERTH_PROGRAM"), "../../build/release/bin/berth")
	process := exec.Command(program, append([]string{
		"serve", "--grpc", s.address, "--http", "127.0.0.1:0", "--data-dir", filepath.Join(s.directory, "data"),
	}, arguments...)...)
	log, err := process.StderrPipe()
	must(s.t, err)
	process.Stdout = process.Stderr
	if err := process.Start(); err != nil {
		s.t.Fatalf("%v; run `make build`, or set BERTH_PROGRAM", err)
	}
	s.process = process
	var seen []string
	for lines := bufio.NewScanner(log); lines.Scan(); seen = append(seen, lines.Text()) {
		if _, address, ok := strings.Cut(lines.Text(), ", http "); ok {
			s.http = address
			go io.Copy(io.Discard, log)
			return
		}
	}
	s.t.Fatalf("the server did not start: %q", seen)
}

func (s *server) kill() {
	if s.process != nil {
		s.process.Process.Kill()
		s.process.Wait()
		s.process = nil
	}
}

// get leaves into as it is if the partition does not exist.
func (s *server) get(route string, into any) {
	response, err := http.Get("http://" + s.http + "/ws/v1/partition/default/" + route)
	must(s.t, err)
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		must(s.t, json.NewDecoder(response.Body).Decode(into))
	}
}

// books has the node of each allocation's key, and "open" for each open node.
func (s *server) books() map[string]string {
	var nodes []struct {
		NodeID      string
		Schedulable bool
		Allocations []struct{ AllocationKey string }
	}
	s.get("nodes", &nodes)
	books := map[string]string{}
	for _, node := range nodes {
		if node.Schedulable {
			books[node.NodeID] = "open"
		}
		for _, allocation := range node.Allocations {
			books[allocation.AllocationKey] = node.NodeID
		}
	}
	return books
}

func (s *server) expectBooks(want map[string]string) {
	s.t.Helper()
	if !eventually(func() bool { return maps.Equal(s.books(), want) }) {
		s.t.Errorf("the books are %v, not %v", s.books(), want)
	}
}

// BERTH_SEED picks the steps, though not how they fall among the goroutines.
func seed(t *testing.T) uint64 {
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("BERTH_SEED"), "1"), 10, 64)
	must(t, err)
	return seed
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually says whether the condition came true within a minute.
func eventually(condition func() bool) bool {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if condition() {
			return true
		}
	}
	return false
}

func cores(n int) *si.Resource {
	return &si.Resource{Resources: map[string]*si.Quantity{"vcore": {Value: int64(n) * 1000}}}
}

func newNode(id string, n int) *si.NodeRequest {
	return &si.NodeRequest{RmID: "rm", Nodes: []*si.NodeInfo{{NodeID: id, Action: si.NodeInfo_CREATE, SchedulableResource: cores(n)}}}
}

func newApplication(id, queue string) *si.ApplicationRequest {
	return &si.ApplicationRequest{RmID: "rm", New: []*si.AddApplicationRequest{{
		ApplicationID: id, QueueName: "root." + queue, Ugi: &si.UserGroupInformation{User: "alice"},
	}}}
}

func newRelease(app, key string, kind si.TerminationType) *si.AllocationRequest {
	return &si.AllocationRequest{RmID: "rm", Releases: &si.AllocationReleasesRequest{
		AllocationsToRelease: []*si.AllocationRelease{{ApplicationID: app, AllocationKey: key, TerminationType: kind}},
	}}
}
