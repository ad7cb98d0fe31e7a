apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-defaults
  namespace: {{ .Release.Namespace }}
  labels: {{- include "berth.labels" . | nindent 4 }}
data:
  queues.yaml: {{ .Values.queues | toJson }}
