# Two curling replicas, for Kubernetes 1.30 or later. Build the image from the Dockerfile here, and
# put its name below.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: curling
spec:
  replicas: 2
  selector:
    matchLabels: {app: curling}
  template:
    metadata:
      labels: {app: curling}
    spec:
      # This covers the pause before the stop, and the default drain of 10 s.
      terminationGracePeriodSeconds: 20
      enableServiceLinks: false
      containers:
        - name: curling
          image: curling:0.7.0
          # Most gRPC clients look the service up again only when a connection ends.
          args: [--threads=2, --max-memory=512MiB, --max-connection-age=2m, --metrics-listen=:9090]
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 9090}
          resources:
            requests: {cpu: "2", memory: 512Mi}
            limits: {memory: 512Mi}
          # The metrics port needs no TLS, and answers even when all connections are taken.
          readinessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          lifecycle:
            # Callers keep arriving for a moment after a pod has left the service.
            preStop:
              sleep: {seconds: 5}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
---
# A headless service gives a gRPC client every replica's address, to balance its calls over:
# curling solve --server curling:50051
apiVersion: v1
kind: Service
metadata:
  name: curling
spec:
  clusterIP: None
  selector: {app: curling}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
    - {name: metrics, port: 9090, targetPort: metrics}
