groups:
  - name: belay
    rules:
      # Only live jobs have these series. A coordinator that stands by shows the active one's, hence the max.
      - alert: BelayCheckpointTooOld
        expr: |
          max by (namespace, job_name) (belay_job_unsaved_seconds{level="committed"})
            > max by (namespace, job_name) (
              clamp_min(3 * (belay_job_interval_seconds > 0), 600) or belay_job_interval_seconds + 4 * 3600)
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "Job {{ $labels.job_name }} would lose {{ $value | humanizeDuration }} of work"
          runbook: >-
            It has had no checkpoint for three of its intervals, or for four hours if it has none. belay ls JOB says why
            epochs fail. If there are none, run belay checkpoint JOB, and give it an interval with belay set.
      - alert: BelayEpochsFailing
        expr: max by (namespace, job_name) (belay_job_failed_epochs) >= 3
        labels:
          severity: warning
        annotations:
          summary: "The last {{ $value }} epochs of job {{ $labels.job_name }} have failed"
          runbook: >-
            belay ls JOB has each cause, with the rank or node. Ranks that reach a safe point too seldom need a longer
            timeout. The job's earlier checkpoints are unharmed.
      - alert: BelayPoolFull
        expr: sum without (use) (belay_pool_used_bytes) / belay_pool_limit_bytes > 0.95
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The pool of {{ $labels.instance }} is full"
          runbook: >-
            Nothing is lost, but ranks now wait for the store as they capture, and replicas are refused. Give the agents
            more memory, or the jobs fewer replicas.
      - alert: BelayNodeDown
        expr: max by (namespace, node_name) (belay_node_down) > 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "The agent of node {{ $labels.node_name }} is gone"
          runbook: >-
            Its replicas have been rebuilt elsewhere, but jobs with ranks there cannot checkpoint. Read the agent's log
            and start it again. Use belay drain before you take a node away on purpose.
      - alert: BelayCoordinatorDown
        expr: absent(belay_nodes)
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: No coordinator answers
          runbook: >-
            Jobs run on, but none can start, and no checkpoint gets past its node's memory. Read the coordinator's log,
            and check its catalog and the store.
      - alert: BelayRailDown
        expr: belay_dataplane_rails_down > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} has lost a rail to a peer"
          runbook: >-
            Traffic goes on over its other rails. belay status --node NODE shows the peer, and belay doctor on both
            names the port. The rail is taken back when it returns.
      - alert: BelayRetransmitsHigh
        expr: |
          rate(belay_dataplane_retransmits_total[5m]) / rate(belay_dataplane_datagrams_sent_total[5m]) > 0.05
            and rate(belay_dataplane_retransmits_total[5m]) > 10
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} sends {{ $value | humanizePercentage }} of its datagrams again"
          runbook: >-
            No message is lost, but VCs are slow. Look at the port's error counters and the MTU along the path, and on
            RoCE at belay.network.traffic-class.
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
