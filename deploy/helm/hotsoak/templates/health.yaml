{{- if and .Values.cordon.enabled (not .Values.health.enabled) }}
{{- fail "cordon.enabled needs health.enabled: the acceptance Job cordons nothing" }}
{{- end }}
{{- if .Values.health.enabled }}
{{- $health := .Values.health }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "hotsoak.health" . }}
  namespace: {{ .Release.Namespace | quote }}
data:
  agent.sh: |
    {{- .Files.Get "files/agent.sh" | trim | nindent 4 }}
  {{- with $health.policy }}
  policy.yaml: {{ toYaml . | quote }}
  {{- end }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ include "hotsoak.health" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "hotsoak.healthLabels" . | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "hotsoak.healthLabels" . | nindent 6 }}
  updateStrategy:
    # One node at a time would take hours in a large cluster, and a broken node would stop it.
    rollingUpdate: {maxUnavailable: 10%}
  template:
    metadata:
      labels: {{- include "hotsoak.healthLabels" . | nindent 8 }}
      annotations:
        # A new script restarts the pods.
        checksum/agent: {{ .Files.Get "files/agent.sh" | sha256sum | quote }}
        {{- range $key, $text := $health.podAnnotations }}
        {{ quote $key }}: {{ quote $text }}
        {{- end }}
    spec:
      {{- include "hotsoak.runtime" . | nindent 6 }}
      serviceAccountName: {{ include "hotsoak.health" . }}
      {{- with $health.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- with $health.nodeLabel }}
      nodeSelector:
        {{ splitList "=" . | first | quote }}: {{ splitList "=" . | last | quote }}
      {{- end }}
      tolerations: {{ toJson $health.tolerations }}
      containers:
        - name: hotsoak
          image: {{ include "hotsoak.image" . }}
          command: [bash, /run/hotsoak/agent/agent.sh]
          args:
            - --state=/run/hotsoak/host/state
            - --results-dir=/run/hotsoak/host/results
            {{- with $health.expectGpus }}
            - --expect-gpus={{ int . }}
            {{- end }}
            {{- if $health.policy }}
            - --policy=/run/hotsoak/agent/policy.yaml
            {{- end }}
            {{- range $health.options }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: HOTSOAK_NODE
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
            # NVIDIA's runtime then shows the pod every GPU, and the scheduler reserves none.
            - {name: NVIDIA_VISIBLE_DEVICES, value: all}
            - {name: TMPDIR, value: /run/hotsoak/tmp}
            - {name: CONDITION, value: {{ quote $health.condition }}}
            - {name: INTERVAL_SECONDS, value: "{{ int $health.intervalSeconds }}"}
            - {name: HEARTBEAT_SECONDS, value: "{{ int $health.heartbeatSeconds }}"}
            {{- if .Values.cordon.enabled }}
            - {name: CORDON_LEASE, value: {{ include "hotsoak.health" . }}}
            - {name: CORDON_MAX_PERCENT, value: "{{ int .Values.cordon.maxPercent }}"}
            - {name: NODE_LABEL, value: {{ quote (default "" $health.nodeLabel) }}}
            {{- end }}
          resources: {{ toJson $health.resources }}
          securityContext:
            # The folder on the host belongs to root.
            runAsUser: 0
            readOnlyRootFilesystem: true
            {{- if $health.privileged }}
            privileged: true
            {{- else }}
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            {{- end }}
          volumeMounts:
            - {name: agent, mountPath: /run/hotsoak/agent, readOnly: true}
            - {name: host, mountPath: /run/hotsoak/host}
            - {name: tmp, mountPath: /run/hotsoak/tmp}
      volumes:
        - name: agent
          configMap: {name: {{ include "hotsoak.health" . }}}
        - name: host
          hostPath: {path: {{ quote $health.hostFolder }}, type: DirectoryOrCreate}
        # In memory, so that a full disk does not stop the check.
        - name: tmp
          emptyDir: {medium: Memory}
{{- end }}
