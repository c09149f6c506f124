package lab

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// The cluster's address and its users' tokens. User "pure" has only what a Role gives it.
const (
	ClusterURL = "https://127.0.0.1:6443"
	AdminToken = "admintoken"
	PureToken  = "puretoken"
)

// Cluster is a real API server and controller manager, with a stand-in kubelet.
type Cluster struct {
	Admin, Pure string // kubeconfigs
	Transport   *http.Transport
}

// lasting keeps what a test starts until the sealed namespace ends.
type lasting struct{ testing.TB }

func (lasting) Cleanup(func()) {}

var cluster struct {
	once sync.Once
	*Cluster
}

// SharedCluster returns the one cluster of a test binary, which its first caller starts.
func SharedCluster(t testing.TB) *Cluster {
	t.Helper()
	RequireSealed(t)
	cluster.once.Do(func() { cluster.Cluster = startCluster(lasting{t}) })
	if cluster.Cluster == nil {
		t.Fatal("the cluster did not start")
	}
	return cluster.Cluster
}

// Kubeconfig returns a kubeconfig whose one context is "lab".
func Kubeconfig(server, token string) string {
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"Config","current-context":"lab",
"clusters":[{"name":"lab","cluster":{"server":%q,"insecure-skip-tls-verify":true}}],
"users":[{"name":"lab","user":{"token":%q}}],"contexts":[{"name":"lab","context":{"cluster":"lab",`+
		`"user":"lab"}}]}`, server, token)
}

func startCluster(t testing.TB) *Cluster {
	dir := Dir(t)
	key := filepath.Join(dir, "sa.key")
	Run(t, "openssl", "genrsa", "-out", key, "2048")
	c := &Cluster{
		Admin:     WriteFile(dir, "admin.kubeconfig", Kubeconfig(ClusterURL, AdminToken)),
		Pure:      WriteFile(dir, "pure.kubeconfig", Kubeconfig(ClusterURL, PureToken)),
		Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, ForceAttemptHTTP2: true},
	}
	const etcd = "http://127.0.0.1:2379"
	StartDaemon(t, "etcd", "--data-dir", dir+"/etcd", "--unsafe-no-fsync", "--listen-peer-urls", "http://127.0.0.1:2380",
		"--listen-client-urls", etcd, "--advertise-client-urls", etcd)
	// This etcd cannot serve streaming lists.
	StartDaemon(t, "kube-apiserver", "--etcd-servers="+etcd, "--cert-dir="+dir, "--bind-address=127.0.0.1",
		"--secure-port=6443", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=10.96.0.0/24", "--service-account-issuer=https://lab.test",
		"--service-account-key-file="+key, "--service-account-signing-key-file="+key,
		"--token-auth-file="+WriteFile(dir, "tokens.csv", AdminToken+",admin,1,system:masters\n"+PureToken+",pure,2\n"),
		"--authorization-mode=RBAC", "--disable-admission-plugins=ServiceAccount", "--feature-gates=WatchList=false")
	WaitFor(t, "the API server", func() error { return second(c.Call(http.MethodGet, "/readyz", "")) })
	StartDaemon(t, "kube-controller-manager", "--kubeconfig="+c.Admin, "--leader-elect=false", "--secure-port=0",
		"--controllers=deployment,replicaset,statefulset,daemonset,job,cronjob,horizontalpodautoscaling,garbagecollector",
		"--horizontal-pod-autoscaler-sync-period=1s", "--kube-api-qps=1000", "--kube-api-burst=2000")
	must(c.Call(http.MethodPost, "/api/v1/nodes",
		`{"metadata":{"name":"n1"},"status":{"conditions":[{"type":"Ready","status":"True"}]}}`))
	must(c.Call(http.MethodPatch, "/api/v1/nodes/n1", `{"spec":{"taints":null}}`))
	go c.kubelet()
	return c
}

func (c *Cluster) request(method, path, body string) (*http.Response, error) {
	request := must(http.NewRequest(method, ClusterURL+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+AdminToken)
	request.Header.Set("Content-Type", "application/yaml")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	return c.Transport.RoundTrip(request)
}

// Call makes a request as the administrator. A body is YAML or JSON, and a patch is a merge patch.
func (c *Cluster) Call(method, path, body string) (string, error) {
	response, err := c.request(method, path, body)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if response.StatusCode >= 300 {
		err = fmt.Errorf("%s %s: %s", method, path, text)
	}
	return string(text), err
}

// Kubectl runs kubectl as the administrator, with input on its standard input.
func (c *Cluster) Kubectl(t testing.TB, input string, args ...string) string {
	t.Helper()
	cmd := exec.Command(Tool(t, "kubectl"),
		append([]string{"--kubeconfig", c.Admin, "--cache-dir", filepath.Dir(c.Admin)}, args...)...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("kubectl %q: %v\n%s", args, err, &stderr)
	}
	return string(out)
}

// Namespace makes a namespace in which user "pure" has the Roles in the given files, and nothing else.
func (c *Cluster) Namespace(t testing.TB, name string, roleFiles ...string) {
	t.Helper()
	must(c.Call(http.MethodPost, "/api/v1/namespaces", fmt.Sprintf("metadata: {name: %s}", name)))
	for _, file := range roleFiles {
		c.Grant(name, file)
	}
}

// Grant gives user "pure" the Role in a file.
func (c *Cluster) Grant(namespace, roleFile string) {
	base := "/apis/rbac.authorization.k8s.io/v1/namespaces/" + namespace
	role := gjson.Get(must(c.Call(http.MethodPost, base+"/roles", string(must(os.ReadFile(roleFile))))), "metadata.name")
	must(c.Call(http.MethodPost, base+"/rolebindings",
		fmt.Sprintf("{metadata: {name: %[1]s}, roleRef: {kind: Role, name: %[1]s}, subjects: [{kind: User, name: pure}]}",
			role)))
}

// Workload returns the manifest of a workload whose pods have the given labels, as YAML members.
// Spec and meta hold more members, each with a comma after it.
func Workload(kind, name, labels, spec, meta string) string {
	return fmt.Sprintf(
		`{apiVersion: apps/v1, kind: %[1]s, metadata: {%[5]s name: %[2]s}, spec: {%[4]s selector: {matchLabels: {app: %[2]s}},
  template: {metadata: {labels: {app: %[2]s, %[3]s}}, spec: {containers: [{name: c, image: none}]}}}}`,
		kind, name, labels, spec, meta)
}
