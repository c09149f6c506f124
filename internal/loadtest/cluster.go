package loadtest

import (
	"context"
	"os"

	"k8s.io/apimachinery/pkg/util/yaml"

	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/capacity"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/piepa/kube"
)

// clusterK6 returns the generator that runs each step as a TestRun of k6-operator.
func clusterK6(e *env.Env, o Options) (capacity.Generator, error) {
	cluster, err := kube.New(e.Config.Piepa)
	if err != nil {
		return nil, err
	}
	var runner map[string]any
	if o.RunnerFile != "" {
		text, err := os.ReadFile(o.RunnerFile)
		if err == nil {
			err = yaml.Unmarshal(text, &runner)
		}
		if err != nil {
			return nil, fault.Usagef("--runner-spec: %w", err)
		}
	}
	return func(ctx context.Context, arm *capacity.Arm, l *capacity.Load) (out capacity.Output, err error) {
		ctx, finish := withDeadline(ctx, l)
		defer finish(&err)
		proxy, needsRelay, err := engineProxy(ctx, arm)
		if err != nil {
			return out, err
		}
		if needsRelay {
			return out, fault.Usagef("k6's pods cannot use the %s path (%s)", arm.Name, arm.Path).
				WithHint("Name one proxy that needs no login, or one that takes Basic over plain HTTP")
		}
		files, err := l.Files()
		if err != nil {
			return out, err
		}
		out.Logs, err = cluster.RunTest(ctx, kube.TestRun{
			Namespace: o.Namespace, Runners: o.Runners, Files: files, Runner: runner,
			Variables: map[string]string{"HTTPS_PROXY": proxy},
		})
		return out, err
	}, nil
}
