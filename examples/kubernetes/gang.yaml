# Three workers that start together or not at all.
apiVersion: batch/v1
kind: Job
metadata:
  name: train
spec:
  parallelism: 3
  completions: 3
  template:
    metadata:
      labels:
        yunikorn.apache.org/app-id: train
        yunikorn.apache.org/queue: root.training
      annotations:
        berth.io/expected-duration: 10m
        yunikorn.apache.org/task-group-name: workers
        yunikorn.apache.org/task-groups: '[{"name": "workers", "minMember": 3, "minResource": {"cpu": "1", "nvidia.com/gpu": "4"}}]'
    spec:
      schedulerName: berth
      restartPolicy: Never
      containers:
        - name: worker
          image: busybox
          command: [sleep, "600"]
          resources:
            limits: {cpu: 1, nvidia.com/gpu: 4}
