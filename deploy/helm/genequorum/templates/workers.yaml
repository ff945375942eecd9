{{- $own := .Values.workers }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-workers
  labels: {{- include "genequorum.labels" . | nindent 4 }}
spec:
  # With no `completions` this is a work queue: once a worker has exited with 0, none is replaced.
  parallelism: {{ int $own.count }}
  backoffLimit: {{ int $own.backoffLimit }}
  {{- include "genequorum.failurePolicy" . | nindent 2 }}
  template:
    metadata:
      labels:
        {{- include "genequorum.labels" . | nindent 8 }}
        app.kubernetes.io/component: worker
    spec:
      {{- include "genequorum.pod" (list . $own) | nindent 6 }}
      containers:
        - name: worker
          {{- include "genequorum.container" . | nindent 10 }}
          args:
            - worker
            - --threads={{ $own.threads }}
            - --coordinator={{ .Release.Name }}-coordinator:{{ .Values.coordinator.port }}
            - --access=/etc/genequorum/access
            - --wait={{ int $own.waitSeconds }}
            - --log-format={{ .Values.logFormat }}
          resources: {{ include "genequorum.resources" (list $own.resources (toString $own.threads)) }}
          volumeMounts:
            - {name: access, mountPath: /etc/genequorum, readOnly: true}
      volumes:
        - {{ include "genequorum.accessVolume" . | indent 10 | trim }}
