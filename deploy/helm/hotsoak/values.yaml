# Required. Build it from deploy/Containerfile, and push it to your registry.
image: ""
imagePullSecrets: []
# The GPU Operator and k3s make this class. Set it to "" if 'kubectl get runtimeclass' lacks it.
# With the GPU Operator's NRI plugin there is no class. Then install the chart in the operator's
# namespace, and set health.podAnnotations to
# {nvidia.cdi.k8s.io/container.hotsoak: management.nvidia.com/gpu=all}.
runtimeClassName: nvidia

# A DaemonSet that runs 'hotsoak health' and sets a node condition. It reserves and loads no GPU.
health:
  enabled: true
  # The nodes to check, as one LABEL=VALUE. The GPU Operator sets this label. "" means every node.
  nodeLabel: nvidia.com/gpu.present=true
  intervalSeconds: 60
  # The condition is written when the result changes, and otherwise once in this time.
  heartbeatSeconds: 600
  condition: HotsoakFailed
  # A node with fewer GPUs fails. 0 means that they are not counted.
  expectGpus: 0
  # More options of 'hotsoak health', such as [--expect-model, H100].
  options: []
  # The contents of a policy file, such as {version: 1, rules: {heat.critical: {limit_c: 88}}}.
  policy: {}
  # The folder on each node for state/ and results/, which must outlive the pod.
  hostFolder: /var/lib/hotsoak
  # Only a privileged container can read the kernel log. Without it, hotsoak sees no Xids.
  # Without it, your runtime must also accept NVIDIA_VISIBLE_DEVICES=all from an unprivileged pod.
  privileged: true
  # Lets each pod change only its own node, and there only the condition and the cordon.
  admissionPolicy: true
  podAnnotations: {}
  priorityClassName: ""
  # A node that has been tainted for a fault still needs its check.
  tolerations:
    - operator: Exists
  resources:
    requests: {cpu: 10m, memory: 128Mi}

# Cordons a node that fails the health check. Only a person uncordons it.
# If you uncordon a node, it stays in use until it has a new fault, or the old one returns after a
# pass. At the limit, a failed node gets the condition and waits for its cordon.
cordon:
  enabled: false
  # No node is cordoned if more than this share of the checked nodes would then be out: cordoned by
  # anyone, or not Ready. If no node is out, one can always be cordoned.
  maxPercent: 10

# A Job that runs 'hotsoak check' once on each node. It takes the GPUs and loads them fully.
acceptance:
  enabled: false
  nodes: 4
  gpusPerNode: 8
  profile: standard
  # A PersistentVolumeClaim for the journals. All the nodes must be able to write to it at once.
  claim: hotsoak-results
  # More options of 'hotsoak check'.
  options: []
  deadlineSeconds: 3600
  # Ask for most of the node. A pod with no requests is the first to be starved or evicted.
  requests: {cpu: 32, memory: 256Gi}
  nodeSelector: {}
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}

# A Job that runs 'hotsoak check --profile network' on all its nodes at once. It takes the GPUs and
# loads the network fully. One release cannot have both this and the acceptance Job.
# Its pods share no node with those of either Job of another release. They wait for that node,
# sometimes for minutes after it is free.
network:
  enabled: false
  nodes: 4
  # 0 is for nodes with no GPUs.
  gpusPerNode: 8
  # A PersistentVolumeClaim that all the nodes can use at once. The pods meet there, and the journal goes there.
  claim: hotsoak-results
  # More resource limits. RDMA needs your device plugin's resource, such as {rdma/hca_shared_devices_a: 1}.
  limits: {}
  # RDMA needs a memlock limit of 1 GiB. If your container runtime gives less, this runs the pods as
  # root with CAP_IPC_LOCK and no other capability. The claim must then not squash root.
  # You can set LimitMEMLOCK=infinity on the container runtime's service instead.
  lockMemory: false
  # RoCE needs its interfaces in the pod: use the node's network, or name Multus networks in podAnnotations.
  hostNetwork: false
  podAnnotations: {}
  # The variables that your jobs set, as strings, such as {NCCL_IB_HCA: mlx5, NCCL_IB_TC: "106"}.
  env: {}
  # More options of 'hotsoak check', such as [--node-map, /results/racks.csv]. The claim is at /results.
  options: []
  # How long the pods wait for each other. It must cover the slowest node's pull of the image.
  joinTimeoutSeconds: 600
  deadlineSeconds: 3600
  requests: {cpu: 32, memory: 256Gi}
  nodeSelector: {}
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
