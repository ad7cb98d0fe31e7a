package lab

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
)

// Release is the name of the chart's release, and of its namespace.
const Release = "berth"

// Install installs or upgrades the chart in the folder `chart`, with these values in YAML.
func (p *Plane) Install(chart, values string) error {
	_, err := p.Tool(values, "helm", "upgrade", "--install", Release, chart, "--namespace", Release, "--create-namespace",
		"--reset-values", "--set", "image=berth:untried", "--values", "-")
	return err
}

// A Replica is a pod of the chart's Deployment, with its containers as processes.
type Replica struct {
	Berth, Shim *Process
	// HOST:PORT of each.
	BerthAddress, ShimAddress string
	// The command by which a kubelet would probe Berth.
	Probe []string
}

// NewReplica starts nothing. The containers get their own arguments, with other
// paths and ports, and the service account's token. `server` has the API server's
// host and certificate.
func (p *Plane) NewReplica(server *rest.Config, shimArgs ...string) (*Replica, error) {
	ctx := context.Background()
	deployment, err := p.Client.AppsV1().Deployments(Release).Get(ctx, Release, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	pod := deployment.Spec.Template.Spec
	token, err := p.Client.CoreV1().ServiceAccounts(Release).CreateToken(ctx, pod.ServiceAccountName,
		&authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: ptr.To[int64](7 * 24 * 3600)}}, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	volume, err := os.MkdirTemp(p.Dir, "pod")
	if err != nil {
		return nil, err
	}
	account, kubeconfig := rest.CopyConfig(server), filepath.Join(volume, "kubeconfig")
	account.BearerToken = token.Status.Token
	if err := WriteKubeconfig(kubeconfig, account); err != nil {
		return nil, err
	}
	addresses, err := freeAddresses(2)
	if err != nil {
		return nil, err
	}
	r := &Replica{BerthAddress: addresses[0], ShimAddress: addresses[1]}
	replacer := strings.NewReplacer("/run/berth", volume, "127.0.0.1:9080", r.BerthAddress, "=:9080", "="+r.BerthAddress, "=:9081", "="+r.ShimAddress)
	local := func(parts ...[]string) []string {
		command := slices.Concat(parts...)
		for i := range command {
			command[i] = replacer.Replace(command[i])
		}
		return command
	}
	berth, shim := pod.Containers[0], pod.Containers[1]
	r.Berth, r.Probe = p.newProcess(local(berth.Command, berth.Args)), local(berth.LivenessProbe.Exec.Command)
	r.Shim = p.newProcess(local(shim.Command, shim.Args, []string{"--kubeconfig=" + kubeconfig}, shimArgs))
	return r, nil
}

// Start starts whichever container is not running, and does not wait.
func (r *Replica) Start() error {
	for _, process := range []*Process{r.Berth, r.Shim} {
		if !process.Running() {
			if err := process.Start(); err != nil {
				return err
			}
		}
	}
	return nil
}

// Await waits for /readyz to say `leader` or `standby`.
func (r *Replica) Await(role string) error {
	return r.Shim.await(func() error {
		text, err := Get(r.ShimAddress, "/readyz")
		if err == nil && strings.TrimSpace(text) != role {
			err = fmt.Errorf("it is %s", text)
		}
		return err
	})
}

// Kill kills both containers.
func (r *Replica) Kill() {
	r.Shim.Kill()
	r.Berth.Kill()
}

// Get fails unless the status is 200.
func Get(address, path string) (string, error) {
	response, err := (&http.Client{Timeout: 30 * time.Second}).Get("http://" + address + path)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %s", path, response.Status, body)
	}
	return string(body), err
}
