# Splits 16 GPUs in two, and lets neither side borrow.
partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: serving
            resources:
              max: {nvidia.com/gpu: 8}
          - name: research
            resources:
              max: {nvidia.com/gpu: 8}
