package berth

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// A recorder is a shim that turns what it hears into lines.
type recorder struct {
	*Adapter
	t         *testing.T
	lines     chan string
	predicate func(*si.PredicatesArgs) error
	// What OnLost heard, once its line has come.
	cause error
	// If set, UpdateContainerSchedulingState returns only when it is closed.
	reported chan bool
}

func newRecorder(t *testing.T, options Options) *recorder {
	r := &recorder{t: t, lines: make(chan string, 100), predicate: func(*si.PredicatesArgs) error { return nil }}
	options.MaxBackoff = 100 * time.Millisecond
	if options.OnConnection == nil {
		options.OnConnection = func(string, error) {}
	}
	options.OnLost = func(_ string, err error) {
		r.cause = err
		r.lines <- "lost " + status.Code(err).String()
	}
	var err error
	r.Adapter, err = New(options)
	must(t, err)
	t.Cleanup(r.Stop)
	return r
}

func queues(name string) string {
	return fmt.Sprintf(`partitions: [{name: default, queues: [{name: root, submitacl: "*", queues: [{name: %q}]}]}]`, name)
}

func (r *recorder) register(config string) error {
	_, err := r.RegisterResourceManager(&si.RegisterResourceManagerRequest{RmID: "rm", Config: config}, callback{r})
	return err
}

// begin registers, with a node n and an application app.
func (r *recorder) begin() {
	r.t.Helper()
	must(r.t, r.register(queues("a")))
	must(r.t, r.UpdateNode(newNode("n", 2)))
	must(r.t, r.UpdateApplication(newApplication("app", "a")))
	r.expect("accepted n", "accepted app")
}

func (r *recorder) ask(key string) {
	must(r.t, r.UpdateAllocation(&si.AllocationRequest{
		RmID: "rm", Allocations: []*si.Allocation{{ApplicationID: "app", AllocationKey: key, ResourcePerAlloc: cores(1)}},
	}))
}

func (r *recorder) expect(lines ...string) {
	r.t.Helper()
	for _, want := range lines {
		select {
		case got := <-r.lines:
			if got != want {
				r.t.Fatalf("heard %q, not %q", got, want)
			}
		case <-time.After(time.Minute):
			r.t.Fatalf("did not hear %q", want)
		}
	}
}

func expectCause(t *testing.T, err error, code codes.Code, words string) {
	t.Helper()
	if expectCode(t, err, code); !strings.Contains(status.Convert(err).Message(), words) {
		t.Errorf("%v does not say %q", err, words)
	}
}

func expectCode(t *testing.T, err error, code codes.Code) {
	t.Helper()
	if status.Code(err) != code {
		t.Errorf("got %v, not %v", err, code)
	}
}

// The callback's methods have the names of the adapter's.
type callback struct{ r *recorder }

func (c callback) UpdateAllocation(response *si.AllocationResponse) error {
	for _, entry := range response.New {
		c.r.lines <- "new " + entry.AllocationKey + " on " + entry.NodeID
	}
	for _, entry := range response.RejectedAllocations {
		c.r.lines <- "rejected " + entry.AllocationKey
	}
	for _, entry := range response.Released {
		c.r.lines <- "released " + entry.AllocationKey
	}
	return nil
}

func (c callback) UpdateApplication(response *si.ApplicationResponse) error {
	for _, entry := range response.Accepted {
		c.r.lines <- "accepted " + entry.ApplicationID
	}
	for _, entry := range response.Rejected {
		c.r.lines <- "rejected " + entry.ApplicationID
	}
	return nil
}

func (c callback) UpdateNode(response *si.NodeResponse) error {
	for _, entry := range response.Accepted {
		c.r.lines <- "accepted " + entry.NodeID
	}
	for _, entry := range response.Rejected {
		c.r.lines <- "rejected " + entry.NodeID
	}
	return nil
}

func (c callback) Predicates(args *si.PredicatesArgs) error { return c.r.predicate(args) }
func (c callback) SendEvent([]*si.EventRecord)              {}
func (c callback) PreemptionPredicates(*si.PreemptionPredicatesArgs) *si.PreemptionPredicatesResponse {
	return nil
}
func (c callback) UpdateContainerSchedulingState(request *si.UpdateContainerSchedulingStateRequest) {
	c.r.lines <- "no node for " + request.AllocationKey
	if c.r.reported != nil {
		<-c.r.reported
	}
}

func TestPredicatesChooseTheNodeAndRefusalsAreReported(t *testing.T) {
	r := newRecorder(t, Options{Addresses: []string{newServer(t).address}})
	r.predicate = func(args *si.PredicatesArgs) error {
		if args.AllocationKey == "picky" && args.NodeID == "z" {
			return nil
		}
		return errors.New("tainted \xff")
	}
	r.begin()
	must(t, r.UpdateNode(newNode("z", 2)))
	r.ask("picky")
	r.expect("accepted z", "new picky on z")
	r.ask("hopeless")
	r.expect("no node for hopeless")
}

func TestRequestsAndConfigurationOutliveTheServer(t *testing.T) {
	s := newServer(t)
	r := newRecorder(t, Options{Addresses: []string{s.address}})
	r.begin()
	r.ask("a")
	r.expect("new a on n")
	must(t, r.UpdateConfiguration(&si.UpdateConfigurationRequest{RmID: "rm", Config: queues("c")}))
	expectCode(t, r.UpdateConfiguration(&si.UpdateConfigurationRequest{RmID: "rm", Config: queues("b a d")}), codes.InvalidArgument)
	s.kill()
	must(t, r.UpdateAllocation(newRelease("app", "a", si.TerminationType_STOPPED_BY_RM)))
	must(t, r.UpdateApplication(newApplication("late", "c")))
	s.start()
	r.expect("released a", "accepted late")
}

func TestBlockedCallbackStopsNeitherSendingNorReconnecting(t *testing.T) {
	s := newServer(t)
	sessions, asked, proceed := make(chan bool, 10), make(chan string, 10), make(chan bool)
	r := newRecorder(t, Options{Addresses: []string{s.address}, OnConnection: func(_ string, err error) {
		if err == nil {
			sessions <- true
		}
	}})
	r.predicate = func(args *si.PredicatesArgs) error {
		asked <- args.AllocationKey
		<-proceed
		return r.UpdateConfiguration(&si.UpdateConfigurationRequest{RmID: "rm", Config: queues("a")})
	}
	r.begin()
	<-sessions
	r.ask("a")
	<-asked
	must(t, r.UpdateNode(newNode("z", 0)))
	s.kill()
	s.start()
	<-sessions
	close(proceed)
	// The new server takes the yes to the old one's proposal.
	r.expect("new a on n", "accepted z")
	s.expectBooks(map[string]string{"n": "open", "z": "open", "a": "n"})
	if len(asked) != 0 {
		t.Errorf("asked %d more times", len(asked))
	}
}

// The number is made up. A later interface module brings the real one.
func TestSchedulingFailedOnRMIsFoundByNameAndTakesBack(t *testing.T) {
	const name, number = "SCHEDULING_FAILED_ON_RM", 1234
	if _, defined := si.TerminationType_value[name]; !defined {
		si.TerminationType_value[name] = number
		defer delete(si.TerminationType_value, name)
	}
	r := newRecorder(t, Options{Addresses: []string{newServer(t).address}})
	r.begin()
	r.ask("a")
	r.ask("b")
	r.expect("new a on n", "new b on n")
	request := newRelease("app", "a", si.TerminationType(si.TerminationType_value[name]))
	request.Releases.AllocationsToRelease = append(
		newRelease("app", "b", 0).Releases.AllocationsToRelease, request.Releases.AllocationsToRelease...)
	must(t, r.UpdateAllocation(request))
	r.expect("released b", "new a on n")
}

func TestSecondShimWithOneRmIDStopsTheFirstForGood(t *testing.T) {
	s := newServer(t)
	first, second := newRecorder(t, Options{Addresses: []string{s.address}}), newRecorder(t, Options{Addresses: []string{s.address}})
	first.begin()
	second.begin()
	first.expect("lost Aborted")
	expectCode(t, first.UpdateNode(newNode("m", 1)), codes.FailedPrecondition)
	second.ask("a")
	second.expect("new a on n")
}

func TestRegisteringAgainStartsAfreshUnlessItFails(t *testing.T) {
	r := newRecorder(t, Options{Addresses: []string{newServer(t).address}})
	r.begin()
	expectCode(t, r.register("partitions: 7"), codes.InvalidArgument)
	r.ask("a")
	r.expect("new a on n")
	r.begin()
}

func TestBadInputIsRefusedAndSpoilsNothing(t *testing.T) {
	if _, err := New(Options{}); err == nil {
		t.Error("an adapter without an address was made")
	}
	s := newServer(t)
	r := newRecorder(t, Options{Addresses: []string{s.address}, CallTimeout: 2 * time.Second})
	expectCode(t, r.UpdateNode(nil), codes.FailedPrecondition)
	_, err := r.RegisterResourceManager(nil, callback{r})
	expectCode(t, err, codes.InvalidArgument)
	r.begin()
	expectCode(t, r.UpdateNode(newNode("\xff", 1)), codes.InvalidArgument)
	must(t, r.UpdateNode(&si.NodeRequest{RmID: "rm", Nodes: []*si.NodeInfo{nil}}))
	must(t, r.UpdateAllocation(&si.AllocationRequest{RmID: "rm", Allocations: []*si.Allocation{nil}}))
	r.ask("a")
	r.expect("rejected ", "rejected ", "new a on n")
	s.kill()
	expectCode(t, r.UpdateConfiguration(&si.UpdateConfigurationRequest{RmID: "rm"}), codes.Unavailable)
	r.Stop()
	expectCode(t, r.register(""), codes.FailedPrecondition)
}

// selfSigned writes NAME.pem and NAME.key.
func selfSigned(t *testing.T, name string) (certificate tls.Certificate, path string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{name}, IsCA: true, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	path = filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path+".pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600))
	must(t, os.WriteFile(path+".key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), 0o600))
	certificate, err = tls.LoadX509KeyPair(path+".pem", path+".key")
	must(t, err)
	return certificate, path
}

func TestWrongMissingOrOtherRMsCertificateIsRefusedAndChangesNothing(t *testing.T) {
	own, ownPath := selfSigned(t, "berth.test")
	ours, _ := selfSigned(t, "rm")
	others, _ := selfSigned(t, "west")
	forged, _ := selfSigned(t, "rm")
	trusted := filepath.Join(t.TempDir(), "shims.pem")
	must(t, os.WriteFile(trusted, append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ours.Leaf.Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: others.Leaf.Raw})...), 0o600))
	s := newServer(t, "--tls-cert", ownPath+".pem", "--tls-key", ownPath+".key", "--tls-client-ca", trusted, "--insecure-http")
	as := func(serverName string, certificates ...tls.Certificate) *recorder {
		config := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: serverName, Certificates: certificates}
		config.RootCAs.AddCert(own.Leaf)
		return newRecorder(t, Options{Addresses: []string{s.address}, TLS: config})
	}
	r := as("berth.test", ours)
	r.begin()
	r.ask("a")
	r.expect("new a on n")

	expectCode(t, as("berth.test", forged).register(""), codes.Unauthenticated)
	expectCode(t, as("berth.test").register(""), codes.Unauthenticated)
	expectCode(t, as("other.test", ours).register(""), codes.Unauthenticated)
	expectCode(t, as("berth.test", others).register(""), codes.PermissionDenied)

	r.ask("b")
	r.expect("new b on n")
	s.expectBooks(map[string]string{"n": "open", "a": "n", "b": "n"})
}
