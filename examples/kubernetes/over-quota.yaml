# After gang.yaml, a node has room for this pod, and its queue does not.
apiVersion: v1
kind: Pod
metadata:
  name: one-more
  labels:
    yunikorn.apache.org/queue: root.training
spec:
  schedulerName: berth
  restartPolicy: Never
  containers:
    - name: main
      image: busybox
      command: [sleep, "60"]
      resources:
        limits: {nvidia.com/gpu: 2}
