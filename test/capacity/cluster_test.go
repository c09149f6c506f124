//go:build lab

package capacity

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/result"
)

const (
	namespace = "load"
	core      = "/api/v1/namespaces/" + namespace
	testRuns  = "/apis/k6.io/v1alpha1/namespaces/" + namespace + "/testruns"
)

const testRunCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
metadata: {name: testruns.k6.io},
spec: {group: k6.io, scope: Namespaced, names: {kind: TestRun, plural: testruns}, versions: [{
  name: v1alpha1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`

// operator stands in for k6-operator: it runs the real k6 for each segment of a TestRun, and shows the
// runs as pods. Their logs come from here, since the cluster has no kubelet that serves them.
type operator struct {
	t       *testing.T
	cluster *lab.Cluster
	logs    sync.Map // by pod
}

func (o *operator) call(method, path, body string) gjson.Result {
	text, err := o.cluster.Call(method, path, body)
	if err != nil {
		o.t.Error(err)
	}
	return gjson.Parse(text)
}

func (o *operator) watch() {
	for started := map[string]bool{}; o.t.Context().Err() == nil; time.Sleep(100 * time.Millisecond) {
		for _, run := range o.call(http.MethodGet, testRuns, "").Get("items").Array() {
			if name := run.Get("metadata.name").Str; !started[name] {
				started[name] = true
				o.run(name, run.Get("spec"))
			}
		}
	}
}

func (o *operator) run(name string, spec gjson.Result) {
	if image := spec.Get("runner.image").Str; image != "own/k6" {
		o.t.Errorf("the image is %q", image)
	}
	dir := o.t.TempDir()
	files := o.call(http.MethodGet, core+"/configmaps/"+spec.Get("script.configMap.name").Str, "")
	for file, text := range files.Get("data").Map() {
		lab.WriteFile(dir, file, text.Str)
	}
	proxy := o.cluster.Kubectl(o.t, "", "-n", namespace, "get", "secret", spec.Get("runner.envFrom.0.secretRef.name").Str,
		"-o", "go-template={{.data.HTTPS_PROXY | base64decode}}")
	// The operator's first pod does this, without the runners' environment.
	if out, err := exec.Command("k6", "archive", dir+"/k6.js", "-O", dir+"/test.tar").CombinedOutput(); err != nil {
		o.t.Errorf("%v: %s", err, out)
	}
	var runners sync.WaitGroup
	for i, segment := range []string{"0:1/2", "1/2:1"} {
		runners.Go(func() {
			k6 := exec.Command("k6", "run", "--quiet", "--address=127.0.0.1:0", "--execution-segment="+segment,
				"--execution-segment-sequence=0,1/2,1", spec.Get("arguments").Str, spec.Get("script.configMap.file").Str)
			k6.Dir, k6.Env = dir, []string{"HTTPS_PROXY=" + proxy, "HOME=" + dir}
			log, err := k6.CombinedOutput()
			pod, phase := fmt.Sprint(name, "-", i), map[bool]string{true: "Succeeded", false: "Failed"}[err == nil]
			o.logs.Store(pod, log)
			o.call(http.MethodPost, core+"/pods", fmt.Sprintf(`{metadata: {name: %s, labels: {k6_cr: %s, runner: "true",
				%s: "yes"}}, spec: {nodeName: n1, containers: [{name: k6, image: none}]}}`, pod, name, lab.LabelUnready))
			o.call(http.MethodPatch, core+"/pods/"+pod+"/status", fmt.Sprintf(`{"status":{"phase":%q}}`, phase))
		})
	}
	runners.Wait()
}

// serve returns the address of the API server with the pods' logs.
func (o *operator) serve() string {
	api, _ := url.Parse(lab.ClusterURL)
	forward := httputil.NewSingleHostReverseProxy(api)
	forward.Transport = o.cluster.Transport
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if pod, isLog := strings.CutSuffix(r.URL.Path, "/log"); isLog {
			log, _ := o.logs.Load(path.Base(pod))
			_, _ = w.Write(log.([]byte))
			return
		}
		forward.ServeHTTP(w, r)
	}))
	o.t.Cleanup(server.Close)
	return server.URL
}

func TestTheSameStepsRunAsTestRuns(t *testing.T) {
	n, sh := start(t)
	o := &operator{t: t, cluster: lab.SharedCluster(t)}
	o.cluster.Namespace(t, namespace, "../../deploy/capacity-role.yaml")
	o.cluster.Kubectl(t, testRunCRD, "create", "-f", "-")
	o.cluster.Kubectl(t, "", "wait", "--for=condition=Established", "--timeout=120s", "crd/testruns.k6.io")
	var watching sync.WaitGroup
	watching.Go(o.watch)
	t.Cleanup(watching.Wait)
	lab.WriteFile(sh.Dir, "kubeconfig", lab.Kubeconfig(o.serve(), lab.PureToken))
	lab.WriteFile(sh.Dir, "runner.yaml", "image: own/k6\n")
	const line = "KUBECONFIG=kubeconfig " + capacity + "--runners 2 --runner-spec runner.yaml --start-rate 8 --max-rate 8 "

	relay := wide(t, n)
	res := measured(t, sh, 0, line+"--namespace "+namespace+" --proxy "+relay.URL)
	// Each runner alone makes half of the ten connections.
	if step := res.Capacity.Steps[0]; step.Connections < 8 || step.Connections > 12 || step.Path != result.PathFirewall ||
		relay.Connections.Load() < step.Connections {
		t.Errorf("%+v", step)
	}
	if left := o.cluster.Kubectl(t, "", "-n", namespace, "get", "testruns,configmaps,secrets", "-o", "name"); left != "" {
		t.Errorf("it left %s", left)
	}
	lab.Says(t, sh.Run(3, line+"--proxy "+relay.URL).Stderr, "capacity-role.yaml")
}
