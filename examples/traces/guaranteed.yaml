# Guarantees each side half of 16 GPUs. It may borrow the rest until the other
# side preempts it.
partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: serving
            resources:
              guaranteed: {nvidia.com/gpu: 8}
          - name: research
            resources:
              guaranteed: {nvidia.com/gpu: 8}
