{{- $needed := dict "store" (empty .Values.store.url) "weights" (ne .Values.card "none") }}
{{- range $name, $volume := pick .Values "store" "weights" }}
{{- if get $needed $name }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $.Release.Name }}-{{ $name }}
  {{- if eq $name "store" }}
  annotations: {helm.sh/resource-policy: keep}  # Jobs outlive `helm uninstall`.
  {{- end }}
spec:
  accessModes: [ReadWriteMany]
  {{- with $volume.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ $volume.size }}}
{{- end }}
{{- end }}
