{{- define "berth.labels" -}}
app.kubernetes.io/name: berth
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- /* For objects that have no namespace. */}}
{{- define "berth.globalName" -}}
{{ .Release.Name }}.{{ .Release.Namespace }}
{{- end }}

{{- define "berth.configMaps" -}}
{{ prepend .Values.configMaps (printf "%s-defaults" .Release.Name) | join "," }}
{{- end }}

{{- define "berth.container" -}}
image: {{ required "set image to where you have pushed the image of packaging/Containerfile" .Values.image | quote }}
imagePullPolicy: {{ .Values.imagePullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}
