store:
  s3:
    url: s3://checkpoints/belay
    endpoint: https://s3.example.org
    region: eu-west-1
    existingSecret: s3-keys
  compression: zstd
catalog:
  postgresql:
    url: postgresql://belay@database.example.org/belay?sslmode=verify-full
    existingSecret: database
monitoring:
  operator: true
  labels: { release: prometheus }
