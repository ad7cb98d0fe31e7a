apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "berth.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  {{- if .Values.dataClaim }}
  {{- if gt (int .Values.replicas) 1 }}
  {{- fail "dataClaim needs replicas: 1, since only one server can use a data directory" }}
  {{- end }}
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}
  {{- end }}
  selector:
    matchLabels: {{- include "berth.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "berth.labels" . | nindent 8 }}
    spec:
      serviceAccountName: {{ .Release.Name }}
      priorityClassName: {{ .Values.priorityClassName | quote }}
      imagePullSecrets: {{ .Values.imagePullSecrets | toJson }}
      nodeSelector: {{ .Values.nodeSelector | toJson }}
      tolerations: {{ .Values.tolerations | toJson }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{- include "berth.labels" . | nindent 20 }}
      # The socket is for its owner alone, so both containers have one user.
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        # Otherwise each mount would open the tokens to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: berth
          {{- include "berth.container" . | nindent 10 }}
          command: [berth]
          args:
            - serve
            - --grpc=unix:/run/berth/berth.sock
            - --data-dir=/run/berth{{ if .Values.dataClaim }}/kept{{ end }}/data
            {{- if .Values.exposeHttp }}
            - --http=:9080
            - --insecure-http
            {{- else }}
            - --http=127.0.0.1:9080
            {{- end }}
            {{- range .Values.berth.extraArgs }}
            - {{ . | quote }}
            {{- end }}
          {{- if .Values.exposeHttp }}
          ports:
            - {name: http, containerPort: 9080}
          {{- end }}
          livenessProbe:
            exec:
              command: [berth, get, partitions, "--server=127.0.0.1:9080"]
            periodSeconds: 20
            timeoutSeconds: 10
          resources: {{ .Values.berth.resources | toJson }}
          volumeMounts:
            - {name: run, mountPath: /run/berth}
            {{- if .Values.dataClaim }}
            - {name: data, mountPath: /run/berth/kept}
            {{- end }}
        - name: berth-kube
          {{- include "berth.container" . | nindent 10 }}
          command: [berth-kube]
          args:
            - --berth=unix:/run/berth/berth.sock
            - --berth-url=http://127.0.0.1:9080
            - --listen=:9081
            - --namespace={{ .Release.Namespace }}
            - --lease={{ .Release.Name }}
            - --config-maps={{ include "berth.configMaps" . }}
            - --scheduler-names={{ join "," .Values.schedulerNames }}
            {{- if .Values.identity.enabled }}
            - --trust-user-annotation
            {{- end }}
            {{- if .Values.placeholderPods }}
            - --placeholder-image={{ .Values.image }}
            {{- end }}
            {{- range .Values.shim.extraArgs }}
            - {{ . | quote }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: 9081}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 20
            timeoutSeconds: 15
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
          resources: {{ .Values.shim.resources | toJson }}
          volumeMounts:
            - {name: run, mountPath: /run/berth}
      volumes:
        - name: run
          emptyDir: {}
        {{- if .Values.dataClaim }}
        - name: data
          persistentVolumeClaim: {claimName: {{ .Values.dataClaim | quote }}}
        {{- end }}
