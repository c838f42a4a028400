{{- if .Values.monitoring.enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ quote .Release.Name }}
  labels: {{- toYaml .Values.monitoring.labels | nindent 4 }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/instance: {{ quote .Release.Name }}, ray.io/is-ray-node: "yes"}
  podMetricsEndpoints:
    - port: metrics
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ quote .Release.Name }}
  labels: {{- toYaml .Values.monitoring.labels | nindent 4 }}
{{- /* The Prometheus Operator gives what a PodMonitor finds the label job="NAMESPACE/NAME". */}}
{{- $ours := printf `application="ocr", job="%s/%s"` .Release.Namespace .Release.Name }}
spec: {{- .Files.Get "alerts.yaml" | replace `application="ocr"` $ours | fromYaml | toYaml | nindent 2 }}
{{- end }}
