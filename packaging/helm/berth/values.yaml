# Required: where you have pushed the image of packaging/Containerfile, with its tag.
image: ""
imagePullPolicy: IfNotPresent
imagePullSecrets: []

# One leads, and the others stand by.
replicas: 2

# A PersistentVolumeClaim for Berth's data directory: its history, controls and audit trail. It needs `replicas: 1`.
# Without one, each replica has a directory of its own, which lasts as long as its pod.
dataClaim: ""

# Pods with one of these as their schedulerName are Berth's.
schedulerNames: [berth]

# The text of a queues.yaml, for the ConfigMap RELEASE-defaults. Empty gives a queue for each namespace.
queues: ""
# ConfigMaps of your own in the release's namespace. Each overrides those before it, and need not exist.
configMaps: [berth-configs]

identity:
  # Installs an admission policy that guards the annotation yunikorn.apache.org/user.info.
  # Without it the annotation is ignored, and a pod's user is always its service account.
  enabled: true
  # Who may name any user, as regular expressions for the whole name. All others may name only themselves.
  trustedUsers:
    - system:serviceaccount:kube-system:.+
    - system:kube-controller-manager
  trustedGroups: []

# Shows an autoscaler the members of task groups that have no pod yet. It needs the right to create pods anywhere.
placeholderPods: false

# Serves Berth's console, API and metrics on port 9080 of the pod, without TLS, to whoever can reach it.
# Otherwise they are on the pod's loopback, for kubectl port-forward.
exposeHttp: false

berth:
  extraArgs: []
  resources:
    requests: {cpu: 200m, memory: 256Mi}
shim:
  extraArgs: []
  resources:
    requests: {cpu: 500m, memory: 512Mi}

priorityClassName: system-cluster-critical
nodeSelector: {}
tolerations: []
