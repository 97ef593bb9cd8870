fabric:
  rdma:
    resource: rdma/hca_shared_devices_a
    network: kube-system/roce
    devices: [mlx5_0, "mlx5_1:1"]
agent:
  pool: 64Gi
  failureDomainLabel: topology.kubernetes.io/zone
  nodeSelector: { pool: compute }
  tolerations: [{ key: nvidia.com/gpu, operator: Exists }]
settings:
  lease: 30s
  network.traffic-class: 106
