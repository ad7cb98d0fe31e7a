apiVersion: v2
name: berth
description: A batch scheduler with queues, gangs and preemption
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.34.0-0"
