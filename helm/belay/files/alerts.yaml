groups:
  - name: belay
    rules:
      - alert: BelayStoreStalled
        # A failure shows for 15 s at a time, so one scrape may miss it.
        expr: max_over_time(belay_store_stalled[1m]) > 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} cannot write to the store, so its checkpoints are in memory alone"
          runbook: >-
            Its /actuator/health has the cause. Free space in the store, mount it again or mend its credentials;
            the newest checkpoint of each job is then flushed. Until then, drain no node.
      - alert: BelayCorruptionFound
        expr: increase(belay_tier_damaged_chunks_total[1h]) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} found damaged chunks in the {{ $labels.tier }} tier"
          runbook: >-
            The job is verified and repaired without being asked. Run belay verify to see whether an epoch is beyond
            repair, and look at the node's memory or the store's disks.
