fabric:
  hostNetwork: true
  rdma:
    claimTemplate: one-nic
