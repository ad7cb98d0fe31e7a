package lab

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// A Plane is etcd and kube-apiserver, with RBAC. No kubelet or controller runs.
type Plane struct {
	Dir     string
	Version *version.Version
	// These are an administrator's.
	Config     *rest.Config
	Client     kubernetes.Interface
	Kubeconfig string

	APIServer *Process
	others    []*Process
}

// HasPodGroups says whether Kubernetes' own are served.
func (p *Plane) HasPodGroups() bool { return p.Version.AtLeast(version.MajorMinor(1, 37)) }

// StartPlane keeps its files in a new temporary folder, which Stop removes.
func StartPlane() (*Plane, error) {
	dir, err := os.MkdirTemp("", "berth-kube")
	if err != nil {
		return nil, err
	}
	p := &Plane{Dir: dir, Kubeconfig: filepath.Join(dir, "kubeconfig"), APIServer: &Process{}}
	if err := p.start(); err != nil {
		p.Stop()
		return nil, err
	}
	return p, nil
}

func (p *Plane) start() error {
	printed, err := exec.Command("kube-apiserver", "--version").Output()
	if err != nil {
		return fmt.Errorf("%w; the targets test-kube, demo-kube and bench-kube of make provide it", err)
	}
	if p.Version, err = version.ParseGeneric(strings.TrimSpace(strings.TrimPrefix(string(printed), "Kubernetes "))); err != nil {
		return err
	}
	addresses, err := freeAddresses(3)
	if err != nil {
		return err
	}
	store, peer, front := "http://"+addresses[0], "http://"+addresses[1], addresses[2]
	host, port, _ := net.SplitHostPort(front)
	certificate, key, certificateErr := cert.GenerateSelfSignedCertKey(host, nil, nil)
	signing, signingErr := keyutil.MakeEllipticPrivateKeyPEM()
	token := rand.Text()
	err = errors.Join(certificateErr, signingErr)
	file := func(name string, content []byte) string {
		path := filepath.Join(p.Dir, name)
		err = errors.Join(err, os.WriteFile(path, content, 0o600))
		return path
	}
	signingFile := file("signing.key", signing)
	p.APIServer = &Process{Log: filepath.Join(p.Dir, "kube-apiserver.log"), Command: []string{
		"kube-apiserver", "--etcd-servers=" + store, "--bind-address=" + host, "--advertise-address=" + host, "--secure-port=" + port,
		"--tls-cert-file=" + file("server.pem", certificate), "--tls-private-key-file=" + file("server.key", key),
		"--token-auth-file=" + file("tokens.csv", []byte(token+",admin,admin,system:masters\n")),
		"--service-account-key-file=" + signingFile, "--service-account-signing-key-file=" + signingFile,
		"--service-account-issuer=https://" + front, "--service-cluster-ip-range=10.0.0.0/24",
		"--authorization-mode=RBAC", "--endpoint-reconciler-type=none",
		// These need controllers.
		"--disable-admission-plugins=TaintNodesByCondition,ServiceAccount,StorageObjectInUseProtection",
	}}
	if p.HasPodGroups() {
		p.APIServer.Command = append(p.APIServer.Command, "--feature-gates=GenericWorkload=true,TopologyAwareWorkloadScheduling=true", "--runtime-config=scheduling.k8s.io/v1beta1=true")
	}
	p.Config = &rest.Config{Host: "https://" + front, BearerToken: token, TLSClientConfig: rest.TLSClientConfig{CAData: certificate}, QPS: -1}
	if err = errors.Join(err, WriteKubeconfig(p.Kubeconfig, p.Config)); err != nil {
		return err
	}
	typed := rest.CopyConfig(p.Config)
	typed.ContentType = runtime.ContentTypeProtobuf
	if p.Client, err = kubernetes.NewForConfig(typed); err != nil {
		return err
	}
	if _, err := p.Run("etcd", "--data-dir="+filepath.Join(p.Dir, "etcd"), "--unsafe-no-fsync",
		"--listen-client-urls="+store, "--advertise-client-urls="+store,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer); err != nil {
		return err
	}
	return p.StartAPIServer()
}

// StartAPIServer waits until it is ready.
func (p *Plane) StartAPIServer() error {
	if err := p.APIServer.Start(); err != nil {
		return err
	}
	return p.APIServer.await(func() error {
		_, err := p.Client.CoreV1().Namespaces().Get(context.Background(), metav1.NamespaceDefault, metav1.GetOptions{})
		return errors.Join(err, p.Client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(context.Background()).Error())
	})
}

// Run starts a program, which ends with the plane at the latest.
func (p *Plane) Run(command ...string) (*Process, error) {
	process := p.newProcess(command)
	return process, process.Start()
}

func (p *Plane) newProcess(command []string) *Process {
	process := &Process{Log: filepath.Join(p.Dir, fmt.Sprintf("%s-%d.log", command[0], len(p.others))), Command: command}
	p.others = append(p.others, process)
	return process
}

// Tool runs helm or kubectl as the administrator, and returns its output.
func (p *Plane) Tool(input string, command ...string) (string, error) {
	run := exec.Command(command[0], command[1:]...)
	run.Env = []string{"KUBECONFIG=" + p.Kubeconfig, "HOME=" + p.Dir, "PATH=" + os.Getenv("PATH")}
	run.Stdin = strings.NewReader(input)
	output, err := run.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", strings.Join(command, " "), err, output)
	}
	return string(output), err
}

// Stop kills all that was started.
func (p *Plane) Stop() {
	p.APIServer.Kill()
	for _, process := range p.others {
		process.Kill()
	}
	os.RemoveAll(p.Dir)
}

// WriteKubeconfig writes the host, its certificate and the token.
func WriteKubeconfig(path string, config *rest.Config) error {
	return clientcmd.WriteToFile(api.Config{
		Clusters:       map[string]*api.Cluster{"lab": {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*api.AuthInfo{"lab": {Token: config.BearerToken}},
		Contexts:       map[string]*api.Context{"lab": {Cluster: "lab", AuthInfo: "lab"}},
		CurrentContext: "lab",
	}, path)
}
