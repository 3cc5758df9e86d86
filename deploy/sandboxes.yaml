# The namespace that sandbox pods run in, and all that skillmoat may do there. Keep nothing else in it: whoever may create pods
# in a namespace can read its secrets.
apiVersion: v1
kind: Namespace
metadata:
  name: skillmoat-sandboxes
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: skillmoat
  namespace: skillmoat-sandboxes
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, list, delete]
  # The exec channel is a WebSocket, which Kubernetes authorises as `get`, and from 1.35 as `create` too.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [get, create]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [create, list]
---
# To run skillmoat on your own machine instead, add your user to the subjects.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: skillmoat
  namespace: skillmoat-sandboxes
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: skillmoat
subjects:
  - kind: ServiceAccount
    name: gateway
    namespace: skillmoat
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: skillmoat
  namespace: skillmoat-sandboxes
spec:
  hard:
    pods: "100"
