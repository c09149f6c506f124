# Runs this plan's k6 script on k6-operator. In this folder, after `pure piepa apply` if the plan is for production:
#
#   kubectl create configmap pure-plan --from-file=k6.js --from-file=plan.json --from-file=targets.json --from-file=armed.json
#   kubectl create secret generic pure-dut --from-literal=HTTPS_PROXY=… --from-literal=HTTP_PROXY=…
#   kubectl create configmap pure-ca --from-file=ca.pem=roots-and-fw-ca.pem
#   kubectl apply -f testrun.yaml
#
# A lab plan has no armed.json: leave that file out.
# The operator gives each pod a segment of one schedule, so the sites' caps hold over all of them.
# `pure piepa restore` cannot reach the ConfigMap's armed.json: delete this TestRun and pure-plan first.
apiVersion: k6.io/v1alpha1
kind: TestRun
metadata:
  name: pure-plan
spec:
  parallelism: 1
  script:
    configMap: {name: pure-plan, file: k6.js}
  arguments: --no-usage-report
  runner:
    metadata:
      annotations: {}  # k8s.v1.cni.cncf.io/networks, to send through the firewall's inside network
    env:
      - {name: SSL_CERT_FILE, value: /etc/pure/ca.pem}
    envFrom:
      - secretRef: {name: pure-dut, optional: true}
    volumes:
      - {name: pure-ca, configMap: {name: pure-ca}}
    volumeMounts:
      - {name: pure-ca, mountPath: /etc/pure, readOnly: true}
