image:
  repository: registry.example.org/belay
  digest: sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
  pullSecrets: [{ name: registry }]
user: 2000000
store:
  volume: { existingClaim: lustre }
catalog:
  volume: { existingClaim: catalog }
tokens: { existingSecret: my-tokens }
tls: { coordinatorSecret: my-coordinator, agentSecret: my-agents }
priorityClass: { existingName: system-node-critical }
