# Three nodes with all roles, before the Service "shop". Redis and the database are yours to provide.
# Build the Dockerfile, push the image, and put its name below. Then:
#
#   kubectl create secret generic flashgate --from-env-file=.env
#   kubectl apply -f configs/kubernetes/flashgate.yaml
#
# .env sets FLASHGATE_SECRET, FLASHGATE_ADMIN_TOKEN, JWT_SECRET, REDIS_URL and DATABASE_URL.
apiVersion: v1
kind: ConfigMap
metadata:
  name: flashgate
data:
  # An edit is reloaded when the kubelet has synced it. Sales can also be created through the admin API.
  flashgate.yaml: |
    listen: :8080
    shop: http://shop
    trusted_proxies: [10.0.0.0/8] # the ingress controller's pods
    secret: ${FLASHGATE_SECRET}
    shutdown: {delay: 5s, timeout: 20s}
    redis: {url: "${REDIS_URL}"}
    admin: {listen: ":9090", token: "${FLASHGATE_ADMIN_TOKEN}"}
    orders: {database: "${DATABASE_URL}"}
    buyer:
      jwt: {secret: "${JWT_SECRET}"}
    rules:
      - {name: per-ip, limit: 50/1s, burst: 200, scope: local}
---
apiVersion: apps/v1
kind: StatefulSet # so that each node finds its journal again
metadata:
  name: flashgate
spec:
  replicas: 3
  serviceName: flashgate
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: flashgate}
  template:
    metadata:
      labels: {app: flashgate}
    spec:
      terminationGracePeriodSeconds: 35 # shutdown.delay, shutdown.timeout and 10 s
      securityContext: {fsGroup: 65532} # the image's user
      automountServiceAccountToken: false
      containers:
        - name: flashgate
          image: registry.example/flashgate:v1.0.0
          envFrom:
            - secretRef: {name: flashgate}
          ports:
            - {name: http, containerPort: 8080}
            - {name: admin, containerPort: 9090}
          readinessProbe:
            httpGet: {path: /readyz, port: admin}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
            timeoutSeconds: 5
          resources:
            requests: {cpu: "1", memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/flashgate, readOnly: true} # with subPath, edits would never arrive
            - {name: data, mountPath: /data}
      volumes:
        - name: config
          configMap: {name: flashgate}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: flashgate # point the ingress here
spec:
  selector: {app: flashgate}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: v1
kind: Service
metadata:
  name: flashgate-admin # for the shop's payment calls and for Prometheus; keep it off the ingress
spec:
  selector: {app: flashgate}
  ports:
    - {name: admin, port: 9090, targetPort: admin}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: flashgate
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: flashgate}
