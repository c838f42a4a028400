{{- include "sunray.check" . -}}
# Change the chart or its values, not its rendering: `helm template sunray cluster/chart > cluster/rayservice.yaml`.
# Every pod has the same image, because the head checks the config against vLLM.
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: {{ quote .Release.Name }}
spec:
  rayClusterDeletionDelaySeconds: 3600  # After an upgrade, the time that open requests have to finish.
  serveConfigV2: |
    http_options: {host: 0.0.0.0, port: 8000}
    applications:
      - name: ocr
        import_path: serve_app:build
        args: {{- include "sunray.args" . | nindent 10 }}
  rayClusterConfig:
    rayVersion: 2.61.0
    authOptions: {mode: token}
    enableInTreeAutoscaling: true
    autoscalerOptions:
      idleTimeoutSeconds: 120
      securityContext: {{ include "sunray.unprivileged" . }}
    headGroupSpec:
      rayStartParams:
        num-gpus: "0"
        resources: '"{\"sunray_cpu\": 2}"'  # Each rasterizer or embedded reader takes one.
      template: {{- include "sunray.pod" (dict "root" . "group" "head") | nindent 8 }}
    workerGroupSpecs:
      {{- if ne .Values.card "none" }}
      - groupName: gpu
        replicas: 0
        minReplicas: 0
        maxReplicas: {{ .Values.replicas.max }}
        rayStartParams:
          # The autoscaler cannot tell a pod's card before it runs.
          resources: '"{\"accelerator_type:{{ .Values.card }}\": 1}"'
        template: {{- include "sunray.pod" (dict "root" . "group" "gpu") | nindent 10 }}
      {{- end }}
      {{- /* A replica brings up to two rasterizers and one embedded reader, and a pod holds four of those. */}}
      {{- $cpuPods := divf (mul 3 .Values.replicas.max) 4 | ceil }}
      - groupName: cpu
        replicas: 0
        minReplicas: 0
        maxReplicas: {{ kindIs "invalid" .Values.pods.cpu.max | ternary $cpuPods .Values.pods.cpu.max }}
        rayStartParams:
          num-gpus: "0"
          resources: '"{\"sunray_cpu\": 4}"'
        template: {{- include "sunray.pod" (dict "root" . "group" "cpu") | nindent 10 }}
