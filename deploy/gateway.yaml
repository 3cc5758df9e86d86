# A gateway whose commands run in the pods of sandboxes.yaml. docs/kubernetes.md has the steps.
apiVersion: v1
kind: Namespace
metadata:
  name: skillmoat
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: gateway
  namespace: skillmoat
---
# Copied to the volume at the first start. From then on `skillmoat config set` and the console change that copy.
apiVersion: v1
kind: ConfigMap
metadata:
  name: gateway
  namespace: skillmoat
data:
  config.json5: |
    {
      agents: {
        defaults: {
          sandbox: {
            mode: "all",
            backend: "kubernetes",
            kubernetes: { namespace: "skillmoat-sandboxes" },
            docker: { image: "registry.invalid/skillmoat-sandbox:bookworm" },
          },
        },
      },
    }
---
apiVersion: v1
kind: Service
metadata:
  name: gateway
  namespace: skillmoat
spec:
  selector:
    app.kubernetes.io/name: skillmoat-gateway
  ports:
    - name: http
      port: 6628
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: gateway
  namespace: skillmoat
spec:
  # Never more than one: approvals, drafts and undo live in SQLite and in files on its volume.
  replicas: 1
  serviceName: gateway
  selector:
    matchLabels:
      app.kubernetes.io/name: skillmoat-gateway
  template:
    metadata:
      labels:
        app.kubernetes.io/name: skillmoat-gateway
    spec:
      serviceAccountName: gateway
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        # Otherwise each start would change the mode of every file, and no earlier run could be undone.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: gateway
          image: registry.invalid/skillmoat:latest
          command: [/bin/sh, -ec]
          # Its standard output holds a login link, which must not reach the cluster's logs.
          args:
            - |
              mkdir -p -m 700 "$HOME/.skillmoat"
              [ -e "$HOME/.skillmoat/config.json5" ] || cp /config/config.json5 "$HOME/.skillmoat/"
              exec skillmoat gateway --bind 0.0.0.0 --allow-plain-http \
                --allow-host gateway.skillmoat --allow-host gateway.skillmoat.svc >/dev/null
          env:
            - name: HOME
              value: /data/home
            - name: SKILLMOAT_GATEWAY_TOKEN
              valueFrom:
                secretKeyRef:
                  name: gateway
                  key: token
          ports:
            - name: http
              containerPort: 6628
          readinessProbe:
            httpGet:
              path: /healthz
              port: http
              httpHeaders:
                - name: Host
                  value: gateway.skillmoat
          resources:
            requests: { cpu: 500m, memory: 256Mi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: config, mountPath: /config }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: config
          configMap:
            name: gateway
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 20Gi
