# For `promtool test rules`. Each alert has a series that raises it, and one that must not.
rule_files:
  - ../../examples/worker-alerts.yml
tests:
  - interval: 1m
    input_series:
      - { series: 'steady_queue_due{queue="deep", instance="a"}', values: 20000x20 }
      - { series: 'steady_queue_due{queue="shared", instance="a"}', values: 6000x20 }
      - { series: 'steady_queue_due{queue="shared", instance="b"}', values: 6000x20 }
      - { series: 'steady_queue_due{queue="burst", instance="a"}', values: 0x8 50000x3 0x8 }
    alert_rule_test:
      - eval_time: 11m
        alertname: QueueDeep
        exp_alerts:
          - exp_labels: { queue: deep, severity: warning }
            exp_annotations: { summary: 20000 calls in deep wait for a worker. }

  - interval: 1m
    input_series:
      - { series: 'steady_queue_oldest_due_seconds{queue="stuck"}', values: 0+60x10 }
      - { series: 'steady_queue_oldest_due_seconds{queue="busy"}', values: 20x10 }
    alert_rule_test:
      - { eval_time: 5m, alertname: QueueLate }
      - eval_time: 8m
        alertname: QueueLate
        exp_alerts:
          - exp_labels: { queue: stuck, severity: page }
            exp_annotations: { summary: A call in stuck is 8m 0s overdue. }

  - interval: 1m
    input_series:
      - { series: 'steady_queue_dead_letters{queue="left", outcome="unknown"}', values: 1x130 }
      - { series: 'steady_queue_dead_letters{queue="left", outcome="failed"}', values: 0x130 }
      - { series: 'steady_queue_dead_letters{queue="swept", outcome="unknown"}', values: 1x70 0x60 }
    alert_rule_test:
      - eval_time: 125m
        alertname: DeadLetters
        exp_alerts:
          - exp_labels: { queue: left, outcome: unknown, severity: warning }
            exp_annotations: { summary: left has had unknown dead letters for two hours. }

  - interval: 1m
    input_series:
      - { series: 'steady_journal_up{queue="gone", instance="a"}', values: 1 1 stale }
      - { series: 'steady_journal_up{queue="away", instance="a"}', values: 0x10 }
      - { series: 'steady_journal_up{queue="served", instance="a"}', values: 1 1 0x8 }
      - { series: 'steady_journal_up{queue="served", instance="b"}', values: 1x10 }
    alert_rule_test:
      - eval_time: 6m
        alertname: QueueUnserved
        exp_alerts:
          - exp_labels: { queue: gone, severity: page }
            exp_annotations: { summary: No worker of gone is running and can use the journal. }
          - exp_labels: { queue: away, severity: page }
            exp_annotations: { summary: No worker of away is running and can use the journal. }
