{{- if .Values.acceptance.enabled }}
{{- $acceptance := .Values.acceptance }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-acceptance
  namespace: {{ .Release.Namespace | quote }}
spec:
  completionMode: Indexed
  # The same, so that all run at once. A pod that starts late may get a node that has been checked,
  # and the report then lists the node that was missed.
  completions: {{ int $acceptance.nodes }}
  parallelism: {{ int $acceptance.nodes }}
  # A failure must neither stop the other nodes' checks nor be tried again on a better node.
  backoffLimitPerIndex: 0
  activeDeadlineSeconds: {{ int $acceptance.deadlineSeconds }}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: hotsoak
        app.kubernetes.io/component: acceptance
        app.kubernetes.io/instance: {{ .Release.Name | quote }}
    spec:
      {{- include "hotsoak.runtime" . | nindent 6 }}
      restartPolicy: Never
      automountServiceAccountToken: false
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels:
                  app.kubernetes.io/name: hotsoak
                  # The health check's pod is on every node, and must not keep this one away.
                  app.kubernetes.io/component: acceptance
      nodeSelector: {{ toJson $acceptance.nodeSelector }}
      tolerations: {{ toJson $acceptance.tolerations }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10000
        fsGroup: 10000
      containers:
        - name: hotsoak
          image: {{ include "hotsoak.image" . }}
          args:
            - check
            - {{ print "--profile=" $acceptance.profile | quote }}
            - --expect-gpus={{ int $acceptance.gpusPerNode }}
            - --results-dir=/results/{job}
            {{- range $acceptance.options }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: HOTSOAK_NODE
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
            - name: HOTSOAK_JOB_ID
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/controller-uid']"}
          resources:
            requests: {{ toJson $acceptance.requests }}
            limits:
              nvidia.com/gpu: {{ int $acceptance.gpusPerNode }}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: results, mountPath: /results}
            # For the test of the node's disk, and for NCCL.
            - {name: scratch, mountPath: /tmp}
            - {name: shared-memory, mountPath: /dev/shm}
      volumes:
        - name: results
          persistentVolumeClaim: {claimName: {{ quote $acceptance.claim }}}
        - name: scratch
          emptyDir: {}
        - name: shared-memory
          emptyDir: {medium: Memory}
{{- end }}
