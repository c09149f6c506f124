package kube

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"pure.example/pure/pkg/fault"
)

const (
	testRunPoll  = 500 * time.Millisecond
	runnersGrace = 3 * time.Second // for the other runners, once one has stopped early
	maxLog       = 1 << 20
)

// TestRun is one run of a k6 script by k6-operator.
type TestRun struct {
	Namespace string
	Runners   int
	Files     map[string]string // the script is k6.js
	Variables map[string]string // of the runners; they go into a Secret
	Runner    map[string]any    // more of spec.runner, such as its image or annotations
}

// RunTest makes a TestRun and returns the logs of the runners that ended. It does not wait for the
// others once one has failed. It removes what it made, however it ends.
func (c *Cluster) RunTest(ctx context.Context, t TestRun) (logs []string, err error) {
	defer func() {
		if refusal, refused := errors.AsType[*fault.Refusal](err); refused {
			refusal.Hint = "Bind the Role in deploy/capacity-role.yaml to this user, in the namespace " + t.Namespace
		}
	}()
	name := "pure-capacity-" + strings.ToLower(rand.Text()[:8])
	runner := map[string]any{}
	maps.Copy(runner, t.Runner)
	sources, _ := runner["envFrom"].([]any)
	runner["envFrom"] = append(sources, map[string]any{"secretRef": map[string]any{"name": name}})
	for _, part := range []struct {
		kind, field string
		content     any
	}{
		{kindConfigMap, "data", t.Files},
		{kindSecret, "stringData", t.Variables},
		{kindTestRun, "spec", map[string]any{
			"parallelism": t.Runners, "arguments": "--no-usage-report", "runner": runner,
			"script": map[string]any{"configMap": map[string]any{"name": name, "file": "k6.js"}},
		}},
	} {
		body := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": resourceOf(part.kind).GroupVersion().String(), "kind": part.kind,
			"metadata": map[string]any{"name": name}, part.field: part.content,
		}}
		_, err = call(c, part.kind, t.Namespace, func(r endpoint) (*unstructured.Unstructured, error) {
			return r.Create(ctx, body, meta.CreateOptions{FieldValidation: meta.FieldValidationStrict})
		})
		if err == nil || ctx.Err() != nil { // a request that is cut off may still have made its object
			defer func() { err = errors.Join(err, c.remove(context.WithoutCancel(ctx), part.kind, t.Namespace, name)) }()
		}
		if apierrors.IsNotFound(err) {
			return nil, fault.Errorf("cannot make a %s: %w", part.kind, err).
				WithHint("Check that the namespace %s exists, and that k6-operator is installed", t.Namespace)
		} else if err != nil {
			return nil, err
		}
	}
	return c.awaitRunners(ctx, t, name)
}

func (c *Cluster) remove(ctx context.Context, kind, namespace, name string) error {
	_, err := call(c, kind, namespace, func(r endpoint) (struct{}, error) {
		return struct{}{}, r.Delete(ctx, name, meta.DeleteOptions{PropagationPolicy: new(meta.DeletePropagationBackground)})
	})
	if err == nil || apierrors.IsNotFound(err) {
		return nil
	}
	return fmt.Errorf("cannot delete %s: %w", itemOf(kind, namespace, name), err)
}

func (c *Cluster) awaitRunners(ctx context.Context, t TestRun, name string) ([]string, error) {
	var firstFailure time.Time
	for {
		pods, err := call(c, kindPod, t.Namespace, func(r endpoint) (*unstructured.UnstructuredList, error) {
			return r.List(ctx, meta.ListOptions{LabelSelector: "runner=true,k6_cr=" + name})
		})
		if err != nil {
			return nil, err
		}
		var ended []string
		for i := range pods.Items {
			pod := object{&pods.Items[i]}
			if !pod.running() {
				ended = append(ended, pod.GetName())
			}
			if field[string](pod, "status", "phase") == "Failed" && firstFailure.IsZero() {
				firstFailure = time.Now()
			}
		}
		if len(ended) >= t.Runners || !firstFailure.IsZero() && time.Since(firstFailure) > runnersGrace {
			return c.logs(ctx, t.Namespace, ended)
		}
		run, err := c.get(ctx, kindTestRun, t.Namespace, name)
		if err != nil {
			return nil, err
		}
		if field[string](run, "status", "stage") == "error" {
			return nil, fault.Errorf("k6-operator could not run the TestRun %s", name).WithHint("Read the operator's log")
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(testRunPoll):
		}
	}
}

// logs uses plain HTTP, since the dynamic client reads only JSON.
func (c *Cluster) logs(ctx context.Context, namespace string, pods []string) ([]string, error) {
	client, err := rest.HTTPClientFor(c.config)
	if err != nil {
		return nil, err
	}
	server, _, err := rest.DefaultServerUrlFor(c.config)
	if err != nil {
		return nil, err
	}
	logs := make([]string, len(pods))
	return logs, errors.Join(inParallel(len(pods), func(i int) error {
		address := server.JoinPath("api/v1/namespaces", namespace, "pods", pods[i], "log")
		address.RawQuery = "container=k6&tailLines=50"
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
		if err != nil {
			return err
		}
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("cannot read the log of the pod %s: %s", pods[i], response.Status)
		}
		text, err := io.ReadAll(io.LimitReader(response.Body, maxLog))
		logs[i] = string(text)
		return err
	})...)
}
