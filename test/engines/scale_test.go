//go:build lab

package engines

import (
	"fmt"
	"strings"
	"testing"

	"pure.example/pure/internal/lab"
)

// testRunCRD stands in for k6-operator's, with the fields that we use. The operator itself does not run here.
const testRunCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: testruns.k6.io}
spec:
  group: k6.io
  scope: Namespaced
  names: {kind: TestRun, plural: testruns}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [parallelism, script]
              properties:
                parallelism: {type: integer}
                arguments: {type: string}
                script: {type: object, properties: {configMap: {type: object,
                  properties: {name: {type: string}, file: {type: string}}}}}
                runner: {type: object, x-kubernetes-preserve-unknown-fields: true}
`

func TestManifestsApplyAndTheirCommandsEqualOneRun(t *testing.T) {
	n, cluster := lab.StartSealed(t), lab.SharedCluster(t)
	cluster.Kubectl(t, "", "apply", "-f", "../../deploy/pvi-job.yaml", "-f", "../../deploy/discover-cronjob.yaml")
	argsOf := func(object, pod string) string {
		return "pure " + cluster.Kubectl(t, "", "get", object, "-o", "jsonpath={"+pod+".template.spec.containers[0].args[*]}")
	}

	sh := lab.NewShell(t, "mode: lab\ndiscover: {min_clients: 1}\n"+n.Config("", ""))
	var log string
	for i := range 200 {
		log += fmt.Sprintf("$(date +%%s).000 1 10.1.1.1 TCP_MISS/200 9 GET https://s%d.test/status/%d - HIER_NONE/- -\n",
			i*i%41, []int{200, 200, 404}[i%3])
	}
	sh.Run(0, "mkdir logs; cat >logs/access.log <<END\n"+log+"END")
	sh.Run(0, argsOf("cronjob/pure-discover", ".spec.jobTemplate.spec"))
	shard := strings.ReplaceAll(argsOf("job/pure-pvi", ".spec"), "$(JOB_COMPLETION_INDEX)", "$i")
	sh.Run(0, "for i in 0 1 2; do JOB_COMPLETION_INDEX=$i "+shard+" & done; wait")

	const facts = ` | jq -c '[.url, .rank, .hits, .pvi.verdict, .pvi.status, .skip.reason]'`
	one := sh.Run(0, "pure pvi candidates.ndjson --depth fetch | tee one.ndjson"+facts).Stdout
	if merged := sh.Run(0, "pure discover shard-*.ndjson"+facts).Stdout; merged != one || strings.Count(one, "\n") < 30 {
		t.Errorf("one run gives\n%s\nand three shards\n%s", one, merged)
	}
	sh.Run(
		0,
		"pure plan one.ndjson --top 9 --out one && pure plan shard-*.ndjson --top 9 --runners 3 --out three && cmp "+
			"one/targets.json three/targets.json",
	)
	sh.Run(3, "pure plan shard-0.ndjson shard-2.ndjson --out two")

	cluster.Kubectl(t, testRunCRD, "apply", "-f", "-")
	cluster.Kubectl(t, "", "wait", "--for=condition=Established", "--timeout=120s", "crd/testruns.k6.io")
	cluster.Kubectl(t, "", "apply", "--validate=strict", "-f", sh.Dir+"/three/testrun.yaml")
	if got := cluster.Kubectl(t, "", "get", "testruns.k6.io/pure-plan", "-o", "jsonpath={.spec.parallelism}"); got != "3" {
		t.Errorf("the parallelism is %s", got)
	}
	// The operator's first pod does this, without the runners' environment.
	sh.Run(
		0,
		"cd three && k6 archive k6.js -O ../plan.tar && k6 inspect --execution-requirements ../plan.tar | jq -e "+
			"'.maxVUs >= 3'",
	)
}
