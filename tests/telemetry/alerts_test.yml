# For `promtool test rules`. Each alert has a series that raises it, and one that must not.
rule_files:
  - ../../examples/alerts.yml
tests:
  - interval: 1m
    input_series:
      - series: client_calls_total{service="pay", outcome="unknown", stop="unsafe"}
        values: 0x4 1x25
      - series: client_calls_total{service="shop", outcome="failed", stop="permanent"}
        values: 0+5x30
    alert_rule_test:
      - { eval_time: 4m, alertname: WriteOutcomeUnknown }
      - eval_time: 6m
        alertname: WriteOutcomeUnknown
        exp_alerts:
          - exp_labels: { service: pay, severity: page }
            exp_annotations: { summary: A write to pay may or may not have been applied. }
      - { eval_time: 20m, alertname: WriteOutcomeUnknown }

  - interval: 1m
    input_series:
      - series: client_calls_total{service="new", outcome="unknown", stop="unsafe"}
        values: _x5 1x25
      - series: client_calls_total{service="calm", outcome="unknown", stop="unsafe"}
        values: _x5 0x25
    alert_rule_test:
      - eval_time: 5m
        alertname: WriteOutcomeUnknown
        exp_alerts:
          - exp_labels: { service: new, severity: page }
            exp_annotations: { summary: A write to new may or may not have been applied. }
      - { eval_time: 20m, alertname: WriteOutcomeUnknown }

  - interval: 30s
    input_series:
      - series: client_circuit_state{origin="down", state="open"}
        values: 0 1 1 0 1 1 0 1 1 1 1
      - series: client_circuit_state{origin="blip", state="open"}
        values: 0 0 0 0 0 0 0 1 0 0 0
      - series: client_circuit_state{origin="blip", state="closed"}
        values: 1 1 1 1 1 1 1 0 1 1 1
    alert_rule_test:
      - eval_time: 4m
        alertname: CircuitOpen
        exp_alerts:
          - exp_labels: { origin: down, severity: page }
            exp_annotations: { summary: "down keeps failing, and calls to it end unsent." }

  - interval: 1m
    input_series:
      - series: client_first_attempts_total{service="sick"}
        values: 0+100x20
      - series: client_calls_total{service="sick", outcome="succeeded", stop="done"}
        values: 0+98x20
      - series: client_calls_total{service="sick", outcome="failed", stop="attempts"}
        values: 0+2x20
      - series: client_retry_attempts_total{service="sick", method="GET", attempt="2"}
        values: 0+5x20
      - series: client_retry_attempts_total{service="sick", method="GET", attempt="3"}
        values: 0+3x20
      - series: client_retry_exhaustion_total{service="sick", method="GET"}
        values: 0+2x20
      - series: client_first_attempts_total{service="well"}
        values: 0+1000x20
      - series: client_calls_total{service="well", outcome="succeeded", stop="done"}
        values: 0+1000x20
      - series: client_retry_attempts_total{service="well", method="GET", attempt="2"}
        values: 0+10x20
      - series: client_retry_exhaustion_total{service="well", method="GET"}
        values: 0+2x20
    alert_rule_test:
      - eval_time: 15m
        alertname: ManyRetries
        exp_alerts:
          - exp_labels: { service: sick, severity: warning }
            exp_annotations: { summary: Retries add 8% to the load on sick. }
      - eval_time: 15m
        alertname: RetriesExhausted
        exp_alerts:
          - exp_labels: { service: sick, severity: page }
            exp_annotations: { summary: 2% of calls to sick run out of retries. }

  - interval: 1m
    input_series:
      - series: client_throttle_cuts_total{origin="busy", scope="tenant-7"}
        values: 0+1x20
      - series: client_throttle_cuts_total{origin="once"}
        values: 0x14 1x6
    alert_rule_test:
      - eval_time: 18m
        alertname: RateLimited
        exp_alerts:
          - exp_labels: { origin: busy, scope: tenant-7, severity: warning }
            exp_annotations: { summary: busy keeps pushing back. }
