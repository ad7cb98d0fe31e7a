# Three teams share a cluster of about 200 cores and 800Gi.
#
# Each team has a guarantee, and may borrow idle room up to its max. When a
# team is below its guarantee, it takes borrowed room back by preemption.
partitions:
  - name: default
    placementrules:
      # Use the queue that the application names, if its user may submit there.
      - name: provided
      # Otherwise go by the user's groups.
      - name: fixed
        value: root.analytics.adhoc
        filter:
          groups: [analytics]
      - name: fixed
        value: root.research
        filter:
          groups: [research]
      # What no rule places goes to root.default.
    queues:
      - name: root
        # An ACL is "users groups", so the leading blank makes this a group.
        # Access passes down: a "*" here would open every queue to everyone.
        adminacl: " platform"
        queues:
          - name: web
            submitacl: "deployer web"
            resources:
              guaranteed: {vcore: 60, memory: 240Gi}
              max: {vcore: 100, memory: 400Gi}
            properties:
              # Serve the site before its siblings, and never preempt it.
              priority.offset: "100"
              preemption.policy: disabled

          - name: analytics
            submitacl: " analytics"
            resources:
              guaranteed: {vcore: 80, memory: 320Gi}
              max: {vcore: 160, memory: 640Gi}
            # The children's guarantees add up to no more than their parent's.
            queues:
              - name: etl
                resources:
                  guaranteed: {vcore: 60, memory: 240Gi}
              - name: adhoc
                resources:
                  guaranteed: {vcore: 20, memory: 80Gi}
                properties:
                  application.sort.policy: fair
                limits:
                  - limit: each analyst
                    users: ["*"]
                    maxapplications: 5
                    maxresources: {vcore: 32, memory: 128Gi}

          - name: research
            submitacl: " research"
            # Further applications are accepted, and wait their turn.
            maxapplications: 50
            resources:
              guaranteed: {vcore: 40, memory: 160Gi}
              max: {vcore: 160, memory: 640Gi}

          # Open to everyone, small, and guaranteed nothing.
          - name: default
            submitacl: "*"
            resources:
              max: {vcore: 10, memory: 40Gi}
