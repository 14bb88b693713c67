{{- if not (has .Values.auth.mode (list "proxy" "none")) }}{{ fail "auth.mode must be proxy or none" }}{{ end -}}
{{- $postgres := .Values.ledger.postgres -}}
{{- if and (gt (int .Values.replicas) 1) (not $postgres.secretName) -}}
{{- fail "several replicas cannot share an SQLite ledger: set replicas=1, or set ledger.postgres.secretName" -}}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "historyd.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  {{- if not $postgres.secretName }}
  # The old pod must let go of the ledger's volume before the new one starts.
  strategy: {type: Recreate}
  {{- end }}
  progressDeadlineSeconds: {{ add .Values.startupSeconds 600 }}
  selector:
    matchLabels:
      {{- include "historyd.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "historyd.selector" . | nindent 8 }}
        {{- with .Values.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      serviceAccountName: {{ include "historyd.name" . }}
      automountServiceAccountToken: false
      # A service called historyd would otherwise add HISTORYD_ variables of its own.
      enableServiceLinks: false
      # After the delay, requests get 5 seconds to finish, and then the store is closed.
      terminationGracePeriodSeconds: {{ add .Values.stopDelaySeconds 30 }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      securityContext: {{ toJson .Values.podSecurityContext }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson .Values.affinity }}
      containers:
        - name: historyd
          image: {{ required "set image to one built from the Dockerfile" .Values.image | quote }}
          args:
            - serve
            - --listen=:18080
            - --store=/data/store
            - {{ printf "--keep=%v" .Values.ledger.keep | quote }}
            - --log-format=json
            - {{ printf "--store-max-size=%v" .Values.store.maxSize | quote }}
            - {{ printf "--auth=%s" .Values.auth.mode | quote }}
            {{- if eq .Values.auth.mode "proxy" }}
            - {{ join "," .Values.auth.trustedProxies | required "set auth.trustedProxies, or auth.mode=none to show every log to everyone" | printf "--trusted-proxy=%s" | quote }}
            {{- end }}
            {{- range .Values.auth.admins }}
            - {{ printf "--admin=%s" . | quote }}
            {{- end }}
            {{- range .Values.auth.adminGroups }}
            - {{ printf "--admin-group=%s" . | quote }}
            {{- end }}
            {{- with .Values.basePath }}
            - {{ printf "--base-path=%s" . | quote }}
            {{- end }}
            {{- $_ := required "set logDirs" (join "," .Values.logDirs) }}
            {{- range concat .Values.args .Values.logDirs }}
            - {{ quote . }}
            {{- end }}
          env:
            # As a variable, it also reaches a `historyd forget` that is run in the pod.
            - name: HISTORYD_LEDGER
              {{- if $postgres.secretName }}
              valueFrom:
                secretKeyRef: {name: {{ quote $postgres.secretName }}, key: {{ quote $postgres.secretKey }}}
              {{- else }}
              value: /ledger/ledger.db
              {{- end }}
            - name: MEMORY_LIMIT_MIB
              valueFrom:
                resourceFieldRef: {resource: limits.memory, divisor: 1Mi}
            {{- if not (contains `"name":"GOMEMLIMIT"` (toJson .Values.env)) }}
            # A million bytes for each MiB leaves 5% for what Go does not count.
            - {name: GOMEMLIMIT, value: "$(MEMORY_LIMIT_MIB)000000"}
            {{- end }}
            {{- with .Values.env }}{{ toYaml . | nindent 12 }}{{ end }}
          envFrom: {{ toJson .Values.envFrom }}
          ports:
            - {name: http, containerPort: 18080}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: {{ max 1 (div .Values.startupSeconds 2) }}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- if and .Values.stopDelaySeconds (semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version) }}
          lifecycle:
            preStop:
              sleep: {seconds: {{ .Values.stopDelaySeconds }}}
          {{- end }}
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: store, mountPath: /data}
            {{- if not $postgres.secretName }}
            - {name: ledger, mountPath: /ledger}
            {{- end }}
            {{- with .Values.volumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        - name: store
          emptyDir: {sizeLimit: {{ quote .Values.store.volumeSize }}}
        {{- if not $postgres.secretName }}
        - name: ledger
          persistentVolumeClaim:
            claimName: {{ .Values.ledger.volume.existingClaim | default (include "historyd.claim" .) | quote }}
        {{- end }}
        {{- with .Values.volumes }}{{ toYaml . | nindent 8 }}{{ end }}
