# Values for the Helm chart: a queue with a quota of GPUs, and one for all else.
queues: |
  partitions:
    - name: default
      placementrules:
        - name: provided
      queues:
        - name: root
          submitacl: "*"
          queues:
            - name: default
            - name: training
              resources:
                max: {nvidia.com/gpu: 12}
