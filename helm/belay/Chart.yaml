apiVersion: v2
name: belay
description: Checkpoint and restart for HPC and ML jobs
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.31.0-0"
keywords: [checkpoint, hpc, rdma]
