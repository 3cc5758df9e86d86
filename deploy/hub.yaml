# A private registry on PostgreSQL, which its replicas share. docs/kubernetes.md has the steps.
apiVersion: v1
kind: Namespace
metadata:
  name: skillmoat
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# A hub never calls Kubernetes, so its account has no role and no token.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: hub
  namespace: skillmoat
automountServiceAccountToken: false
---
apiVersion: v1
kind: Service
metadata:
  name: hub
  namespace: skillmoat
spec:
  selector:
    app.kubernetes.io/name: skillmoat-hub
  ports:
    - name: http
      port: 8790
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: hub
  namespace: skillmoat
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: skillmoat-hub
  template:
    metadata:
      labels:
        app.kubernetes.io/name: skillmoat-hub
    spec:
      serviceAccountName: hub
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: hub
          image: registry.invalid/skillmoat:latest
          command: [skillmoat, hub, serve, --bind, 0.0.0.0, --private]
          env:
            - name: HOME
              value: /tmp
            - name: SKILLMOAT_HUB_DATABASE
              valueFrom:
                secretKeyRef:
                  name: hub
                  key: database
          ports:
            - name: http
              containerPort: 8790
          readinessProbe:
            httpGet:
              path: /healthz
              port: http
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: tmp
          emptyDir: {}
