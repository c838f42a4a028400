---
# Source: sunray/templates/volumes.yaml
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: sunray-store
  annotations: {helm.sh/resource-policy: keep}  # Jobs outlive `helm uninstall`.
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 100Gi}
---
# Source: sunray/templates/volumes.yaml
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: sunray-weights
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 20Gi}

---
# Source: sunray/templates/rayservice.yaml
# Change the chart or its values, not its rendering: `helm template sunray cluster/chart > cluster/rayservice.yaml`.
# Every pod has the same image, because the head checks the config against vLLM.
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: "sunray"
spec:
  rayClusterDeletionDelaySeconds: 3600  # After an upgrade, the time that open requests have to finish.
  serveConfigV2: |
    http_options: {host: 0.0.0.0, port: 8000}
    applications:
      - name: ocr
        import_path: serve_app:build
        args:
          accelerator_type: L4
          cpu_node_resource: sunray_cpu
          engine: vllm
          replicas:
            initial_replicas: 1
            max_replicas: 8
            min_replicas: 0
          store: /home/sunray/store
  rayClusterConfig:
    rayVersion: 2.61.0
    authOptions: {mode: token}
    enableInTreeAutoscaling: true
    autoscalerOptions:
      idleTimeoutSeconds: 120
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    headGroupSpec:
      rayStartParams:
        num-gpus: "0"
        resources: '"{\"sunray_cpu\": 2}"'  # Each rasterizer or embedded reader takes one.
      template:
        metadata:
          labels: {app.kubernetes.io/instance: "sunray"}
        spec:
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            fsGroup: 10001
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile: {type: RuntimeDefault}
          initContainers:
            - name: chown
              image: "sunray:gpu"
              # Some file servers refuse a new owner, and let everyone write.
              command: [sh, -c, 'chown 10001 /volume || echo "The volume keeps its owner."']
              securityContext:
                runAsNonRoot: false
                runAsUser: 0
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL], add: [CHOWN]}
              env: [{name: NVIDIA_VISIBLE_DEVICES, value: void}]
              resources:
                limits: {cpu: 100m, memory: 64Mi}
              volumeMounts: [{name: store, mountPath: /volume}]
          containers:
            - name: ray-head
              image: "sunray:gpu"
              securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
              env:
                - name: SUNRAY_API_KEY
                  valueFrom:
                    secretKeyRef: {name: "sunray", key: api-key}
                - name: SUNRAY_STORE_SECRET
                  valueFrom:
                    secretKeyRef: {name: "sunray", key: store-secret, optional: true}
                - name: SUNRAY_WEBHOOK_SECRET
                  valueFrom:
                    secretKeyRef: {name: "sunray", key: webhook-secret, optional: true}
                # Or on a GPU node, the CUDA image would be given the cards of other pods.
                - {name: NVIDIA_VISIBLE_DEVICES, value: void}
              resources:
                limits:
                  cpu: "6"
                  memory: 24Gi
              volumeMounts:
                - {name: shm, mountPath: /dev/shm}
                - {name: store, mountPath: /home/sunray/store}
              ports:
                - {name: gcs-server, containerPort: 6379}
                - {name: dashboard, containerPort: 8265}
                - {name: serve, containerPort: 8000}
                - {name: metrics, containerPort: 8080}
              # Probes ask Ray, not /health: Serve fixes a dead engine, and a new pod would not.
              readinessProbe:
                httpGet: {path: /api/gcs_healthz, port: 8265}
                initialDelaySeconds: 15
                timeoutSeconds: 5
                failureThreshold: 30
              livenessProbe:
                httpGet: {path: /api/gcs_healthz, port: 8265}
                initialDelaySeconds: 15
                timeoutSeconds: 5
                failureThreshold: 30
          volumes:
            - {name: shm, emptyDir: {medium: Memory, sizeLimit: 8Gi}}  # Ray's object store.
            - {name: store, persistentVolumeClaim: {claimName: sunray-store}}
    workerGroupSpecs:
      - groupName: gpu
        replicas: 0
        minReplicas: 0
        maxReplicas: 8
        rayStartParams:
          # The autoscaler cannot tell a pod's card before it runs.
          resources: '"{\"accelerator_type:L4\": 1}"'
        template:
          metadata:
            labels: {app.kubernetes.io/instance: "sunray"}
          spec:
            securityContext:
              runAsNonRoot: true
              runAsUser: 10001
              fsGroup: 10001
              fsGroupChangePolicy: OnRootMismatch
              seccompProfile: {type: RuntimeDefault}
            tolerations:
            - effect: NoSchedule
              key: nvidia.com/gpu
              operator: Exists
            initContainers:
              - name: chown
                image: "sunray:gpu"
                # Some file servers refuse a new owner, and let everyone write.
                command: [sh, -c, 'chown 10001 /volume || echo "The volume keeps its owner."']
                securityContext:
                  runAsNonRoot: false
                  runAsUser: 0
                  allowPrivilegeEscalation: false
                  capabilities: {drop: [ALL], add: [CHOWN]}
                env: [{name: NVIDIA_VISIBLE_DEVICES, value: void}]
                resources:
                  limits: {cpu: 100m, memory: 64Mi}
                volumeMounts: [{name: weights, mountPath: /volume}]
            containers:
              - name: ray-worker
                image: "sunray:gpu"
                securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
                env:
                  - name: SUNRAY_API_KEY
                    valueFrom:
                      secretKeyRef: {name: "sunray", key: api-key}
                  - name: SUNRAY_STORE_SECRET
                    valueFrom:
                      secretKeyRef: {name: "sunray", key: store-secret, optional: true}
                  - name: SUNRAY_WEBHOOK_SECRET
                    valueFrom:
                      secretKeyRef: {name: "sunray", key: webhook-secret, optional: true}
                resources:
                  limits:
                    cpu: "4"
                    memory: 24Gi
                    nvidia.com/gpu: "1"
                volumeMounts:
                  - {name: shm, mountPath: /dev/shm}
                  - {name: weights, mountPath: /home/sunray/weights}
                ports:
                  - {name: metrics, containerPort: 8080}
                readinessProbe:
                  httpGet: {path: /-/healthz, port: 8000}
                  timeoutSeconds: 5
                  failureThreshold: 1
                livenessProbe:
                  httpGet: {path: /api/local_raylet_healthz, port: 52365}
                  initialDelaySeconds: 30
                  timeoutSeconds: 5
                  failureThreshold: 30
            volumes:
              - {name: shm, emptyDir: {medium: Memory, sizeLimit: 8Gi}}  # Ray's object store.
              - {name: weights, persistentVolumeClaim: {claimName: sunray-weights}}
      - groupName: cpu
        replicas: 0
        minReplicas: 0
        maxReplicas: 6
        rayStartParams:
          num-gpus: "0"
          resources: '"{\"sunray_cpu\": 4}"'
        template:
          metadata:
            labels: {app.kubernetes.io/instance: "sunray"}
          spec:
            securityContext:
              runAsNonRoot: true
              runAsUser: 10001
              fsGroup: 10001
              fsGroupChangePolicy: OnRootMismatch
              seccompProfile: {type: RuntimeDefault}
            initContainers:
              - name: chown
                image: "sunray:gpu"
                # Some file servers refuse a new owner, and let everyone write.
                command: [sh, -c, 'chown 10001 /volume || echo "The volume keeps its owner."']
                securityContext:
                  runAsNonRoot: false
                  runAsUser: 0
                  allowPrivilegeEscalation: false
                  capabilities: {drop: [ALL], add: [CHOWN]}
                env: [{name: NVIDIA_VISIBLE_DEVICES, value: void}]
                resources:
                  limits: {cpu: 100m, memory: 64Mi}
                volumeMounts: [{name: store, mountPath: /volume}]
            containers:
              - name: ray-worker
                image: "sunray:gpu"
                securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
                env:
                  - name: SUNRAY_API_KEY
                    valueFrom:
                      secretKeyRef: {name: "sunray", key: api-key}
                  - name: SUNRAY_STORE_SECRET
                    valueFrom:
                      secretKeyRef: {name: "sunray", key: store-secret, optional: true}
                  - name: SUNRAY_WEBHOOK_SECRET
                    valueFrom:
                      secretKeyRef: {name: "sunray", key: webhook-secret, optional: true}
                  # Or on a GPU node, the CUDA image would be given the cards of other pods.
                  - {name: NVIDIA_VISIBLE_DEVICES, value: void}
                resources:
                  limits:
                    cpu: "4"
                    memory: 16Gi
                volumeMounts:
                  - {name: shm, mountPath: /dev/shm}
                  - {name: store, mountPath: /home/sunray/store}
                ports:
                  - {name: metrics, containerPort: 8080}
                readinessProbe:
                  httpGet: {path: /-/healthz, port: 8000}
                  timeoutSeconds: 5
                  failureThreshold: 1
                livenessProbe:
                  httpGet: {path: /api/local_raylet_healthz, port: 52365}
                  initialDelaySeconds: 30
                  timeoutSeconds: 5
                  failureThreshold: 30
            volumes:
              - {name: shm, emptyDir: {medium: Memory, sizeLimit: 8Gi}}  # Ray's object store.
              - {name: store, persistentVolumeClaim: {claimName: sunray-store}}
