package e2e

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/rest"
)

// A gate stands between berth-kube and the API server. It fails the test if RBAC
// refuses a request, and lets the test stall or spoil others.
type gate struct {
	config  *rest.Config
	forward http.Handler

	mu     sync.Mutex
	meddle func(http.ResponseWriter, *http.Request) (handled bool)
}

func newGate(t *testing.T) *gate {
	target, err := url.Parse(plane.Config.Host)
	check(t, err)
	quiet := log.New(io.Discard, "", 0)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(plane.Config))
	check(t, err)
	proxy.FlushInterval, proxy.ErrorLog = -1, quiet
	proxy.ModifyResponse = func(response *http.Response) error {
		// An API server that is starting refuses everybody until it has read its roles.
		if response.StatusCode == http.StatusForbidden && !restarting.Load() {
			body, _ := io.ReadAll(response.Body)
			t.Errorf("%s %s is forbidden: %q", response.Request.Method, response.Request.URL, body)
		}
		return nil
	}
	g := &gate{forward: proxy}
	server := httptest.NewUnstartedServer(g)
	server.EnableHTTP2, server.Config.ErrorLog = true, quiet
	server.StartTLS()
	t.Cleanup(server.Close)
	g.config = &rest.Config{Host: server.URL}
	g.config.CAData = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return g
}

func (g *gate) ServeHTTP(out http.ResponseWriter, request *http.Request) {
	g.mu.Lock()
	meddle := g.meddle
	g.mu.Unlock()
	if meddle == nil || !meddle(out, request) {
		g.forward.ServeHTTP(out, request)
	}
}

// on has `handle` serve the requests with that method whose path ends in any of the suffixes.
func (g *gate) on(method string, handle http.HandlerFunc, suffixes ...string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.meddle = func(out http.ResponseWriter, request *http.Request) bool {
		for _, suffix := range suffixes {
			if request.Method == method && strings.HasSuffix(request.URL.Path, suffix) {
				handle(out, request)
				return true
			}
		}
		return false
	}
}

// stall holds such requests until `resume`, and then fails them. The channel is
// closed when the first comes.
func (g *gate) stall(method string, suffixes ...string) (reached <-chan struct{}, resume func()) {
	came, resumed := make(chan struct{}), make(chan struct{})
	note := sync.OnceFunc(func() { close(came) })
	g.on(method, func(out http.ResponseWriter, request *http.Request) {
		note()
		select {
		case <-resumed:
		case <-request.Context().Done():
		}
		out.WriteHeader(http.StatusBadGateway)
	}, suffixes...)
	return came, func() {
		g.open()
		close(resumed)
	}
}

func (g *gate) open() { g.on("", nil) }
