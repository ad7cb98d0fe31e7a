# Holds research to half of the sample cluster's GPUs.
partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: serving
          - name: research
            resources:
              max: {nvidia.com/gpu: 3}
