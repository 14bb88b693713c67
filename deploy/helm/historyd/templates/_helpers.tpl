{{- define "historyd.name" -}}
{{- ternary .Release.Name (printf "%s-historyd" .Release.Name) (contains "historyd" .Release.Name) | trunc 63 | trimSuffix "-" -}}
{{- end }}

{{- define "historyd.claim" -}}
{{- include "historyd.name" . }}-ledger
{{- end }}

{{- define "historyd.selector" -}}
app.kubernetes.io/name: historyd
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "historyd.metadata" -}}
name: {{ include "historyd.name" . }}
{{ include "historyd.namespaceAndLabels" . }}
{{- end }}

{{- define "historyd.namespaceAndLabels" -}}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "historyd.selector" . | nindent 2 }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
  helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
{{- end }}
