# Checks GPU nodes, a pod on each, and leaves a journal for each on a shared volume. Then:
#
#   hotsoak report /results/JOB_UID --expect-hosts 'node[1-4]'
#
# UNTRIED on a cluster: it has only been held against Kubernetes's schemas. Set the number of nodes,
# the image (see Containerfile), the resources of a node and the claim.
apiVersion: batch/v1
kind: Job
metadata:
  name: hotsoak
spec:
  completionMode: Indexed
  # The same, so that all run at once. A pod that starts late may get a node that has been checked,
  # and the report then lists the node that was missed.
  completions: 4
  parallelism: 4
  # A failure must neither stop the other nodes' checks nor be tried again on a better node.
  backoffLimitPerIndex: 0
  activeDeadlineSeconds: 3600
  template:
    metadata:
      labels:
        app.kubernetes.io/name: hotsoak
    spec:
      restartPolicy: Never
      # The GPU Operator and k3s make this class. Delete the line if 'kubectl get runtimeclass' lacks it.
      runtimeClassName: nvidia
      automountServiceAccountToken: false
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels:
                  app.kubernetes.io/name: hotsoak
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10000
        fsGroup: 10000
      containers:
        - name: hotsoak
          image: registry.example.com/hotsoak:0.1.0
          args: [check, --profile, standard, --expect-gpus, "8", --results-dir, "/results/{job}"]
          env:
            - name: HOTSOAK_NODE
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
            - name: HOTSOAK_JOB_ID
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/controller-uid']"}
          resources:
            # Ask for most of the node. A pod with no requests is the first to be starved or evicted.
            requests: {cpu: 32, memory: 256Gi}
            limits:
              nvidia.com/gpu: 8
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
          persistentVolumeClaim: {claimName: hotsoak-results}
        - name: scratch
          emptyDir: {}
        - name: shared-memory
          emptyDir: {medium: Memory}
