image:
  # `make image` builds it. Push it to a registry that your nodes can reach.
  repository: belay
  # The chart's appVersion, if empty.
  tag: ""
  # Takes the tag's place: sha256:...
  digest: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# The user and group of every server. The store's volume must let it write.
user: 7470

# Where durable checkpoints go: S3 if `s3.url` is set, and otherwise a volume that every node mounts.
store:
  volume:
    # A ReadWriteMany claim of your own. Otherwise the chart makes one, which `helm uninstall` leaves.
    existingClaim: ""
    storageClass: ""
    size: 500Gi
  s3:
    # s3://BUCKET/PREFIX
    url: ""
    endpoint: ""
    region: ""
    # With AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. For a role instead, use serviceAccount.annotations.
    existingSecret: ""
  compression: none

# PostgreSQL if `postgresql.url` is set, and otherwise SQLite on a volume.
catalog:
  volume:
    existingClaim: ""
    storageClass: ""
    size: 1Gi
  postgresql:
    # postgresql://USER@HOST:PORT/DATABASE
    url: ""
    # With the key `password`.
    existingSecret: ""

coordinator:
  # 0 means one with SQLite, and with PostgreSQL two, of which one stands by.
  replicas: 0
  resources:
    requests: { cpu: 250m, memory: 1Gi }
    limits: { memory: 2Gi }
  nodeSelector: {}
  tolerations: []
  podAnnotations: {}

agent:
  # The memory for checkpoints on each node. The pod asks for this and 768Mi.
  pool: 4Gi
  cpu: 250m
  # The node label that names the failure domain, such as topology.kubernetes.io/zone. If empty, each node is its own.
  failureDomainLabel: ""
  # The folder on each node that has agent.sock, for workloads to mount. The agent keeps its identity beside it.
  socketPath: /run/belay
  # How long an agent that is told to end may take to flush.
  flushSeconds: 300
  # For its meters and probes. On the host's network it is a port of the node.
  port: 7470
  nodeSelector: {}
  tolerations: []
  podAnnotations: {}

fabric:
  # auto means verbs if rdma.resource or rdma.claimTemplate is set, and otherwise sockets.
  kind: auto
  # The UDP and TCP port of the sockets fabric.
  port: 7471
  hostNetwork: false
  rdma:
    # A device plugin's resource, such as rdma/hca_shared_devices_a.
    resource: ""
    # Or the name of a ResourceClaimTemplate.
    claimTemplate: ""
    # A secondary network, as Multus names it. RoCE needs this or hostNetwork, or it has no GIDs.
    network: ""
    # DEVICE[:PORT], one for each rail. All active ports, if empty.
    devices: []

# Any other belay.* setting of both roles, such as `lease: 30s` or `network.traffic-class: 106`.
settings: {}

tokens:
  # With the keys `admin`, `node` and `read-only`. Otherwise they are generated once.
  existingSecret: ""

tls:
  enabled: true
  # Both or neither, each with tls.crt, tls.key and ca.crt. Otherwise they are generated once, for ten years.
  # The coordinator's must name its Service and localhost; the agents' must name RELEASE-agent and localhost.
  coordinatorSecret: ""
  agentSecret: ""

serviceAccount:
  annotations: {}

priorityClass:
  # A class of your own. Otherwise the chart makes one, so that an agent outlasts the jobs that it saves.
  existingName: ""
  value: 1000000

networkPolicy:
  enabled: true
  # Who may reach REST and the meters, beside Belay's own pods. On the host's network, add the nodes' ipBlock.
  from:
    - namespaceSelector: {}

monitoring:
  # A PodMonitor and a PrometheusRule. auto makes them if the cluster has the Prometheus operator.
  operator: auto
  interval: 15s
  # For the operator's selectors, such as `release: prometheus`.
  labels: {}
  # A ConfigMap for Grafana's sidecar.
  dashboards: true
