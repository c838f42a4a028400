{{/* A pod's template. It takes `root`, and `group`: head, gpu or cpu. */}}
{{- define "sunray.pod" -}}
{{- $values := .root.Values -}}
{{- $pod := get $values.pods .group -}}
{{- $resources := deepCopy $pod.resources -}}
{{- $volume := empty $values.store.url | ternary "store" "" -}}
{{- if eq .group "gpu" -}}
  {{- $volume = "weights" -}}
  {{- $vllm := $values.settings.vllm | default dict -}}
  {{- $cards := mul ($vllm.tensor_parallel_size | default 1) ($vllm.pipeline_parallel_size | default 1) -}}
  {{- $resources = merge $resources (dict "limits" (dict "nvidia.com/gpu" (toString $cards))) -}}
{{- end -}}
metadata:
  labels: {app.kubernetes.io/instance: {{ quote .root.Release.Name }}}
spec:
  securityContext:
    runAsNonRoot: true
    runAsUser: 10001
    fsGroup: 10001
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: {type: RuntimeDefault}
  {{- $optional := merge (pick $pod "nodeSelector" "tolerations") (pick $values "imagePullSecrets" "serviceAccountName") }}
  {{- range $field, $value := $optional }}
  {{- if $value }}{{ dict $field $value | toYaml | nindent 2 }}{{ end }}
  {{- end }}
  {{- if and $volume $values.chownVolumes }}
  initContainers:
    - name: chown
      image: {{ quote $values.image }}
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
      volumeMounts: [{name: {{ $volume }}, mountPath: /volume}]
  {{- end }}
  containers:
    - name: {{ eq .group "head" | ternary "ray-head" "ray-worker" }}
      image: {{ quote $values.image }}
      securityContext: {{ include "sunray.unprivileged" . }}
      env: {{- include "sunray.env" . | nindent 8 }}
      {{- with $values.envFrom }}
      envFrom: {{- toYaml . | nindent 8 }}
      {{- end }}
      resources: {{- toYaml $resources | nindent 8 }}
      volumeMounts:
        - {name: shm, mountPath: /dev/shm}
        {{- with $volume }}
        - {name: {{ . }}, mountPath: /home/sunray/{{ . }}}
        {{- end }}
      {{- include (eq .group "head" | ternary "sunray.headPorts" "sunray.workerPorts") . | nindent 6 }}
  volumes:
    - {name: shm, emptyDir: {medium: Memory, sizeLimit: 8Gi}}  # Ray's object store.
    {{- with $volume }}
    - {name: {{ . }}, persistentVolumeClaim: {claimName: {{ $.root.Release.Name }}-{{ . }}}}
    {{- end }}
{{- end -}}

{{- define "sunray.unprivileged" -}}
{allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
{{- end -}}

{{- define "sunray.env" -}}
{{- $values := .root.Values -}}
- name: SUNRAY_API_KEY
  valueFrom:
    secretKeyRef: {name: {{ quote $values.keys.secret }}, key: api-key}
{{- range $name, $_ := $values.keys.named }}
- name: SUNRAY_API_KEY_{{ upper $name }}
  valueFrom:
    secretKeyRef: {name: {{ quote $values.keys.secret }}, key: api-key-{{ $name }}}
{{- end }}
{{- range list "store" "webhook" }}
- name: SUNRAY_{{ upper . }}_SECRET
  valueFrom:
    secretKeyRef: {name: {{ quote $values.keys.secret }}, key: {{ . }}-secret, optional: true}
{{- end }}
{{- if ne .group "gpu" }}
# Or on a GPU node, the CUDA image would be given the cards of other pods.
- {name: NVIDIA_VISIBLE_DEVICES, value: void}
{{- end }}
{{- if $values.monitoring.enabled }}
- {name: RAY_AUTH_SKIP_METRICS, value: "1"}
{{- end }}
{{- with $values.env }}
{{ toYaml . }}
{{- end }}
{{- end -}}

{{- define "sunray.headPorts" -}}
ports:
  - {name: gcs-server, containerPort: 6379}
  - {name: dashboard, containerPort: 8265}
  - {name: serve, containerPort: 8000}
  - {name: metrics, containerPort: 8080}
# Probes ask Ray, not /health: Serve fixes a dead engine, and a new pod would not.
{{- range list "readinessProbe" "livenessProbe" }}
{{ . }}:
  httpGet: {path: /api/gcs_healthz, port: 8265}
  initialDelaySeconds: 15
  timeoutSeconds: 5
  failureThreshold: 30
{{- end }}
{{- end -}}

{{- define "sunray.workerPorts" -}}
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
{{- end -}}
