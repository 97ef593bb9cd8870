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
