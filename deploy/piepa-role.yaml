# All that `pure piepa` and `pure run` need. Apply and bind it in every persona namespace:
#   kubectl -n personas apply -f piepa-role.yaml
#   kubectl -n personas create rolebinding pure-piepa --role pure-piepa --user OPERATOR
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: pure-piepa
rules:
  # To find the personas, and what would revive them.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, replicasets, daemonsets]
    verbs: [get, list]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [get, list]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list]
  - apiGroups: [keda.sh]
    resources: [scaledobjects, scaledjobs]
    verbs: [list]
  - apiGroups: [argoproj.io]
    resources: [rollouts]
    verbs: [get, list]
  # To change replica counts, and nothing else of a workload.
  - apiGroups: [apps]
    resources: [deployments/scale, statefulsets/scale, replicasets/scale]
    verbs: [patch]
  - apiGroups: [argoproj.io]
    resources: [rollouts/scale]
    verbs: [patch]
  # The lock, which holds the journal's copy. Kubernetes cannot limit create to one name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [pure-piepa]
    verbs: [get, update, delete]
