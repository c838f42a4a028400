# Surya OCR 2 on Kubernetes, from no GPU pod to eight. docs/operations.md has the steps.
# Every pod has the GPU image, because the head checks the config against vLLM.
# It needs KubeRay 1.5.1 or later, and two volumes that user 10001 can write to.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: sunray-weights
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 20Gi}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: sunray-store
spec:
  accessModes: [ReadWriteMany]  # During an upgrade, the old cluster and the new one both read jobs from it.
  resources:
    requests: {storage: 100Gi}
---
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: sunray
spec:
  rayClusterDeletionDelaySeconds: 3600  # After an upgrade, the time that open requests have to finish.
  serveConfigV2: |
    http_options: {host: 0.0.0.0, port: 8000}
    applications:
      - name: ocr
        import_path: serve_app:build
        args:
          engine: vllm
          replicas: {min_replicas: 0, initial_replicas: 1, max_replicas: 8}
          accelerator_type: L4  # Your card, here and in the gpu group.
          cpu_node_resource: sunray_cpu
          store: /home/sunray/store
  rayClusterConfig:
    rayVersion: 2.61.0
    authOptions: {mode: token}
    enableInTreeAutoscaling: true
    autoscalerOptions: {idleTimeoutSeconds: 120}
    headGroupSpec:
      rayStartParams:
        num-gpus: "0"
        resources: '"{\"sunray_cpu\": 2}"'  # Each rasterizer or embedded reader takes one.
      template:
        spec:
          securityContext: &user {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001}
          containers:
            - name: ray-head
              image: &image sunray:gpu  # Replace with the name that you pushed.
              env: &without-cards
                - &key
                  name: SUNRAY_API_KEY
                  valueFrom:
                    secretKeyRef: {name: sunray, key: api-key}
                # Or on a GPU node, the CUDA image would be given the cards of other pods.
                - {name: NVIDIA_VISIBLE_DEVICES, value: void}
              ports:
                - {name: gcs-server, containerPort: 6379}
                - {name: dashboard, containerPort: 8265}
                - {name: serve, containerPort: 8000}
                - {name: metrics, containerPort: 8080}
              resources:
                limits: {cpu: "6", memory: 24Gi}
              volumeMounts:
                - &shm-mount {name: shm, mountPath: /dev/shm}
                - &store-mount {name: store, mountPath: /home/sunray/store}
              # Probes ask Ray, not /health: Serve fixes a dead engine, and a new pod would not.
              readinessProbe: &gcs
                httpGet: {path: /api/gcs_healthz, port: 8265}
                initialDelaySeconds: 15
                timeoutSeconds: 5
                failureThreshold: 30
              livenessProbe: *gcs
          volumes:
            - &shm {name: shm, emptyDir: {medium: Memory, sizeLimit: 8Gi}}  # Ray's object store.
            - &store {name: store, persistentVolumeClaim: {claimName: sunray-store}}
    workerGroupSpecs:
      - groupName: gpu
        replicas: 0
        minReplicas: 0
        maxReplicas: 8
        rayStartParams:
          resources: '"{\"accelerator_type:L4\": 1}"'  # The autoscaler cannot tell a pod's card before it runs.
        template:
          spec:
            securityContext: *user
            tolerations:
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
            containers:
              - name: ray-worker
                image: *image
                env: [*key]
                resources:
                  limits: {cpu: "4", memory: 24Gi, nvidia.com/gpu: "1"}
                volumeMounts:
                  - *shm-mount
                  - {name: weights, mountPath: /home/sunray/weights}
                readinessProbe: &proxy
                  httpGet: {path: /-/healthz, port: 8000}
                  timeoutSeconds: 5
                  failureThreshold: 1
                livenessProbe: &raylet
                  httpGet: {path: /api/local_raylet_healthz, port: 52365}
                  initialDelaySeconds: 30
                  timeoutSeconds: 5
                  failureThreshold: 30
            volumes:
              - *shm
              - {name: weights, persistentVolumeClaim: {claimName: sunray-weights}}
      - groupName: cpu
        replicas: 0
        minReplicas: 0
        maxReplicas: 6
        rayStartParams:
          num-gpus: "0"
          resources: '"{\"sunray_cpu\": 4}"'
        template:
          spec:
            securityContext: *user
            containers:
              - name: ray-worker
                image: *image
                env: *without-cards
                resources:
                  limits: {cpu: "4", memory: 16Gi}
                volumeMounts: [*shm-mount, *store-mount]
                readinessProbe: *proxy
                livenessProbe: *raylet
            volumes: [*shm, *store]
