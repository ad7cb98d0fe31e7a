# A queue for each Kubernetes namespace.
#
# A namespace gets its queue with its first application, and loses it after
# its last. Only the exceptions are listed here.
partitions:
  - name: default
    placementrules:
      # The shim tags each application with its namespace.
      - name: tag
        value: namespace
        create: true
    queues:
      - name: root
        # Kubernetes has already decided who may run in a namespace.
        submitacl: "*"
        # Each created queue starts as a copy of this. The application tags
        # namespace.resourcequota, namespace.resourceguaranteed and
        # namespace.resourcemaxapps override it.
        childtemplate:
          maxapplications: 20
          resources:
            guaranteed:
              vcore: 500m
              memory: 2Gi
            max:
              vcore: 16
              memory: 64Gi
          properties:
            application.sort.policy: fair
        # Configured queues take nothing from the template or the tags.
        queues:
          - name: kube-system
            properties:
              priority.offset: "1000"
              preemption.policy: disabled
          - name: production
            resources:
              guaranteed:
                vcore: 64
                memory: 256Gi
              max:
                vcore: 128
                memory: 512Gi
