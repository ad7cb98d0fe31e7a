# Quotas for a cluster of 64 GPUs.
#
# A max limits only the types that it names, so most queues here cap GPUs and
# leave CPU and memory free.
partitions:
  - name: default
    # With no nodesortpolicy, GPUs are packed and other work is spread.
    # With no placement rules, an application runs in the queue that it names,
    # or else in root.default.
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: inference
            resources:
              guaranteed: {nvidia.com/gpu: 16}
              max: {nvidia.com/gpu: 24}
            properties:
              # Wait only briefly before taking back GPUs that others borrowed.
              preemption.delay: 10s

          - name: training
            resources:
              guaranteed: {nvidia.com/gpu: 40}
              max: {nvidia.com/gpu: 60}
            properties:
              # Both teams inherit this: restarting a training job is costly.
              preemption.delay: 5m
            queues:
              - name: vision
                resources:
                  guaranteed: {nvidia.com/gpu: 16}
              - name: language
                resources:
                  guaranteed: {nvidia.com/gpu: 24}

          - name: notebooks
            resources:
              max: {nvidia.com/gpu: 8}
            limits:
              - limit: all interns together
                groups: [interns]
                maxresources: {nvidia.com/gpu: 2}
              - limit: each user
                users: ["*"]
                maxapplications: 2
                maxresources: {nvidia.com/gpu: 1}

          # A 0 bans a type, provided that another type is above 0.
          - name: default
            resources:
              max: {nvidia.com/gpu: 0, vcore: 256}
