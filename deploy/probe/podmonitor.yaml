# For the Prometheus Operator, which ignores the pod's prometheus.io annotations. It needs the operator's
# kinds, so it is not in kustomization.yaml. Add the labels that your podMonitorSelector asks for.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: pure-probe
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: pure-probe}
  podMetricsEndpoints:
    - port: metrics
