# What `pure capacity --runners` needs in its namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: pure-capacity
rules:
  - {apiGroups: [k6.io], resources: [testruns], verbs: [create, get, delete]}
  - {apiGroups: [""], resources: [configmaps, secrets], verbs: [create, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
