{{- if and .Values.health.enabled .Values.health.admissionPolicy }}
# RBAC can only allow every field of every node. This narrows it.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ include "hotsoak.healthInCluster" . }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes, nodes/status]}
  matchConditions:
    - name: from-hotsoak
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ include "hotsoak.health" . }}'
  variables:
    # Each part of the node before and after the change, with the keys that may differ.
    - name: parts
      expression: >-
        [[dyn(oldObject.metadata), dyn(object.metadata), dyn(['annotations', 'managedFields', 'resourceVersion'])],
         [dyn(oldObject.metadata.?annotations.orValue({})), dyn(object.metadata.?annotations.orValue({})),
          dyn([{{ if .Values.cordon.enabled }}'hotsoak/cordon-reason', 'hotsoak/cordon-faults'{{ end }}])],
         [dyn(oldObject.spec), dyn(object.spec), dyn(['unschedulable'])],
         [dyn(oldObject.status), dyn(object.status), dyn(['conditions'])]]
  validations:
    - message: hotsoak may change only the node that its pod is on
      expression: request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([]) == [object.metadata.name]
      reason: Forbidden
    - message: hotsoak may change only its condition and the cordon
      expression: >-
        variables.parts.all(part,
          part[0].all(key, key in part[2] || key in part[1]) &&
          part[1].all(key, key in part[2] || key in part[0] && part[0][key] == part[1][key])) &&
        oldObject.status.?conditions.orValue([]).filter(c, c.type != '{{ .Values.health.condition }}') ==
          object.status.?conditions.orValue([]).filter(c, c.type != '{{ .Values.health.condition }}')
      reason: Forbidden
    - message: hotsoak may not uncordon a node
      expression: object.spec.?unschedulable.orValue(false) || !oldObject.spec.?unschedulable.orValue(false)
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ include "hotsoak.healthInCluster" . }}
spec:
  policyName: {{ include "hotsoak.healthInCluster" . }}
  validationActions: [Deny]
{{- end }}
