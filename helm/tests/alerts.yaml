# promtool test rules helm/tests/alerts.yaml
rule_files:
  - ../belay/files/alerts.yaml

tests:
  - name: a store that keeps failing alerts, and one that fails once does not
    interval: 15s
    input_series:
      - series: belay_store_stalled{instance="full"}
        values: 0 1 1 0 1 1 1 0 1 1 1 1 0 1 1 1 1
      - series: belay_store_stalled{instance="hiccup"}
        values: 0 1 0x14
    promql_expr_test:
      - expr: ALERTS{alertname="BelayStoreStalled", alertstate="firing"}
        eval_time: 4m
        exp_samples:
          - labels: ALERTS{alertname="BelayStoreStalled", alertstate="firing", instance="full", severity="critical"}
            value: 1

  - name: one damaged chunk alerts
    interval: 1m
    input_series:
      - series: belay_tier_damaged_chunks_total{instance="a", tier="store"}
        values: 0 0 1 1 1
      - series: belay_tier_damaged_chunks_total{instance="a", tier="memory"}
        values: 0x4
    promql_expr_test:
      - expr: ALERTS{alertname="BelayCorruptionFound", alertstate="firing"}
        eval_time: 4m
        exp_samples:
          - labels: ALERTS{alertname="BelayCorruptionFound", alertstate="firing", instance="a", severity="warning", tier="store"}
            value: 1

  - name: a checkpoint is too old by its job's interval, and not once the job has finished
    interval: 1m
    input_series:
      - { series: 'belay_job_unsaved_seconds{job_name="late", level="committed", instance="active"}', values: 0+60x300 }
      - { series: 'belay_job_unsaved_seconds{job_name="late", level="committed", instance="standby"}', values: 0+60x300 }
      - { series: 'belay_job_interval_seconds{job_name="late", instance="active"}', values: 600x300 }
      - { series: 'belay_job_interval_seconds{job_name="late", instance="standby"}', values: 600x300 }
      - { series: 'belay_job_unsaved_seconds{job_name="manual", level="committed"}', values: 0+60x300 }
      - { series: 'belay_job_interval_seconds{job_name="manual"}', values: 0x300 }
      - { series: 'belay_job_unsaved_seconds{job_name="quick", level="committed"}', values: 300x300 }
      - { series: 'belay_job_interval_seconds{job_name="quick"}', values: 10x300 }
      - { series: 'belay_job_unsaved_seconds{job_name="finished", level="committed"}', values: 9000x5 stale }
      - { series: 'belay_job_interval_seconds{job_name="finished"}', values: 60x5 stale }
    promql_expr_test:
      - expr: &old count by (job_name) (ALERTS{alertname="BelayCheckpointTooOld", alertstate="firing"})
        eval_time: 29m
      - expr: *old
        eval_time: 33m
        exp_samples: [{ labels: '{job_name="late"}', value: 1 }]
      - expr: *old
        eval_time: 245m
        exp_samples: [{ labels: '{job_name="late"}', value: 1 }, { labels: '{job_name="manual"}', value: 1 }]

  - name: three failed epochs in a row alert
    interval: 1m
    input_series:
      - { series: 'belay_job_failed_epochs{job_name="broken"}', values: 0 1 2 3 }
      - { series: 'belay_job_failed_epochs{job_name="unlucky"}', values: 1 2 0 1 }
    promql_expr_test:
      - expr: count by (job_name) (ALERTS{alertname="BelayEpochsFailing", alertstate="firing"})
        eval_time: 3m
        exp_samples: [{ labels: '{job_name="broken"}', value: 1 }]

  - name: lasting trouble on a node alerts, and passing trouble does not
    interval: 1m
    input_series:
      - { series: 'belay_nodes{state="up"}', values: 2x20 }
      - { series: 'belay_pool_used_bytes{instance="bad", use="capture"}', values: 60x20 }
      - { series: 'belay_pool_used_bytes{instance="bad", use="replica"}', values: 39x20 }
      - { series: 'belay_pool_limit_bytes{instance="bad"}', values: 100x20 }
      - { series: 'belay_pool_used_bytes{instance="good", use="capture"}', values: 99x10 50 99x8 }
      - { series: 'belay_pool_limit_bytes{instance="good"}', values: 100x20 }
      - { series: 'belay_node_down{node_name="bad"}', values: 1x20 }
      - { series: 'belay_node_down{node_name="good"}', values: _x19 1 1 }
      - { series: 'belay_dataplane_rails_down{instance="bad"}', values: 1x20 }
      - { series: 'belay_dataplane_rails_down{instance="good"}', values: 0x17 1x2 }
      - { series: 'belay_dataplane_retransmits_total{instance="bad"}', values: 0+6000x20 }
      - { series: 'belay_dataplane_datagrams_sent_total{instance="bad"}', values: 0+60000x20 }
      - { series: 'belay_dataplane_retransmits_total{instance="good"}', values: 0+6000x20 }
      - { series: 'belay_dataplane_datagrams_sent_total{instance="good"}', values: 0+600000x20 }
      - { series: 'belay_dataplane_retransmits_total{instance="idle"}', values: 0+5x20 }
      - { series: 'belay_dataplane_datagrams_sent_total{instance="idle"}', values: 0+10x20 }
    promql_expr_test:
      - expr: count by (alertname, instance, node_name) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="BelayPoolFull", instance="bad"}', value: 1 }
          - { labels: '{alertname="BelayNodeDown", node_name="bad"}', value: 1 }
          - { labels: '{alertname="BelayRailDown", instance="bad"}', value: 1 }
          - { labels: '{alertname="BelayRetransmitsHigh", instance="bad"}', value: 1 }

  - name: a coordinator that stays away alerts
    interval: 1m
    input_series:
      - { series: 'belay_nodes{state="up"}', values: 2 2 stale }
    promql_expr_test:
      - expr: &gone count(ALERTS{alertname="BelayCoordinatorDown", alertstate="firing"})
        eval_time: 4m
      - expr: *gone
        eval_time: 6m
        exp_samples: [{ labels: "{}", value: 1 }]
