{{- with .Values.ingress }}
{{- if .host -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ quote $.Release.Name }}
  annotations: {{- toYaml .annotations | nindent 4 }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - hosts: [{{ quote .host }}]
      secretName: {{ .tlsSecret | default (printf "%s-tls" $.Release.Name) | quote }}
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ $.Release.Name }}-serve-svc  # KubeRay makes it, and points it at the cluster that serves.
                port: {number: 8000}
{{- end }}
{{- end }}
