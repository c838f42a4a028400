{{/* The application's `args`. */}}
{{- define "sunray.args" -}}
{{- $replicas := dict "min_replicas" .Values.replicas.min "max_replicas" .Values.replicas.max -}}
{{- $_ := set $replicas "initial_replicas" (max 1 .Values.replicas.min) -}}
{{- $args := dict "engine" "embedded" "replicas" $replicas "cpu_node_resource" "sunray_cpu" -}}
{{- $_ = set $args "store" (.Values.store.url | default "/home/sunray/store") -}}
{{- if ne .Values.card "none" -}}
  {{- $_ = set $args "engine" "vllm" -}}
  {{- $_ = set $args "accelerator_type" .Values.card -}}
{{- end -}}
{{- with .Values.model }}{{ $_ = set $args "model" . }}{{ end -}}
{{- with .Values.keys.named }}{{ $_ = set $args "keys" . }}{{ end -}}
{{- toYaml (mergeOverwrite $args .Values.settings) -}}
{{- end -}}

{{/* Refuses what Kubernetes would accept, but could not serve as it was meant. */}}
{{- define "sunray.check" -}}
{{- if gt (len .Release.Name) 47 -}}
  {{- fail "KubeRay takes a name of up to 47 characters." -}}
{{- end -}}
{{- if gt (int .Values.replicas.min) (int .Values.replicas.max) -}}
  {{- fail "replicas.min is over replicas.max." -}}
{{- end -}}
{{- if and .Values.model (eq .Values.card "none") -}}
  {{- fail "A model needs a card. With `card: none`, PP-OCR reads the pages." -}}
{{- end -}}
{{- $values := dict "engine" "card" "accelerator_type" "card" "model" "model" "keys" "keys.named" "store" "store.url" -}}
{{- range $setting, $value := $values -}}
  {{- if hasKey $.Values.settings $setting -}}
    {{- fail (printf "The pods depend on settings.%s, so set the value `%s` in its place." $setting $value) -}}
  {{- end -}}
{{- end -}}
{{- with .Values.settings.replicas -}}
  {{- if or (not (kindIs "map" .)) (hasKey . "min_replicas") (hasKey . "max_replicas") -}}
    {{- fail "The pods depend on the range of replicas, so set it in `replicas.min` and `replicas.max`." -}}
  {{- end -}}
{{- end -}}
{{- with lookup "v1" "Secret" .Release.Namespace .Values.keys.secret -}}
  {{- if not (get (.data | default dict) "api-key" | b64dec | trim) -}}
    {{- fail (printf "The Secret %s has an empty `api-key`, or none. Anyone could call the service." .metadata.name) -}}
  {{- end -}}
{{- end -}}
{{- end -}}
