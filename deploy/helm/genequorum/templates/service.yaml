apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-coordinator
  labels: {{- include "genequorum.labels" . | nindent 4 }}
spec:
  selector:
    {{- include "genequorum.selector" . | nindent 4 }}
    app.kubernetes.io/component: coordinator
  ports:
    # The name keeps service meshes from reading it as gRPC: it has TLS of its own.
    - name: tcp-workers
      port: {{ .Values.coordinator.port }}
