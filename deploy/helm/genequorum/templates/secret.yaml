{{- if not .Values.accessSecret }}
{{- $name := printf "%s-access" .Release.Name }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels: {{- include "genequorum.labels" . | nindent 4 }}
immutable: true
data:
  {{- with lookup "v1" "Secret" .Release.Namespace $name }}
  access: {{ .data.access }}
  {{- else }}
  {{- /* An access file of format 1, like those of `genequorum access new`. */}}
  {{- $authority := genCA "genequorum authority" 3650 }}
  {{- $own := genSignedCert "genequorum" nil (list "genequorum") 3650 $authority }}
  access: {{ printf "format = 1\nauthority = %q\ncertificate = %q\nkey = %q\n" $authority.Cert $own.Cert $own.Key | b64enc }}
  {{- end }}
{{- end }}
