{{- $volume := .Values.ledger.volume -}}
{{- if not (or .Values.ledger.postgres.secretName $volume.existingClaim) -}}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ include "historyd.claim" . }}
  {{- include "historyd.namespaceAndLabels" . | nindent 2 }}
  annotations:
    # The ledger cannot be made again from the logs.
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with $volume.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ quote $volume.size }}}
{{- end }}
