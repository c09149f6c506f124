# Runs pure origin for pure grade; docs/grade.md has the steps. Set the domain below, and first make the token:
#   kubectl create secret generic pure-origin --from-literal=token="$(openssl rand -hex 16)"
# Each start makes a new CA, whose certificate is in the pod's log. So there is one replica.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pure-origin
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: pure-origin}
  template:
    metadata:
      labels: {app: pure-origin}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
        sysctls: [{name: net.ipv4.ip_unprivileged_port_start, value: "80"}]
      containers:
        - name: origin
          image: pure:latest  # built from deploy/Dockerfile
          imagePullPolicy: IfNotPresent
          args: [origin, --listen, 0.0.0.0, --domain, origin.example.com, --ca-out, "-"]
          env:
            - name: PURE_ORIGIN_TOKEN
              valueFrom: {secretKeyRef: {name: pure-origin, key: token}}
          ports: [{name: https, containerPort: 443}, {name: http, containerPort: 80}]
          readinessProbe: {tcpSocket: {port: https}}
          resources:
            requests: {cpu: 250m, memory: 64Mi}
            limits: {memory: 256Mi}
          securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
---
# It must pass TCP on untouched: an Ingress would end TLS itself.
apiVersion: v1
kind: Service
metadata:
  name: pure-origin
spec:
  type: LoadBalancer
  selector: {app: pure-origin}
  ports: [{name: https, port: 443}, {name: http, port: 80}]
