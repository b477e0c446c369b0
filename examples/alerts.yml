# Prometheus alert rules for libsteady's metrics. Adjust the thresholds to your traffic.
groups:
  - name: libsteady
    rules:
      # increase() misses a series' first value, so one that is new and above 0 counts too.
      - alert: WriteOutcomeUnknown
        expr: >
          sum by (service) (
            (client_calls_total{outcome="unknown"} > 0
              unless client_calls_total{outcome="unknown"} offset 10m)
            or increase(client_calls_total{outcome="unknown"}[10m])) > 0
        labels:
          severity: page
        annotations:
          summary: A write to {{ $labels.service }} may or may not have been applied.

      # A circuit is half open for a moment at each probe, so this looks back over a minute.
      - alert: CircuitOpen
        expr: max by (origin, scope) (max_over_time(client_circuit_state{state="open"}[1m])) == 1
        for: 2m
        labels:
          severity: page
        annotations:
          summary: "{{ $labels.origin }} keeps failing, and calls to it end unsent."

      # The default budget holds this ratio to 0.1, so half of that is an early warning.
      - alert: ManyRetries
        expr: >
          sum by (service) (rate(client_retry_attempts_total[5m]))
          / sum by (service) (rate(client_first_attempts_total[5m])) > 0.05
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Retries add {{ $value | humanizePercentage }} to the load on {{ $labels.service }}.

      - alert: RetriesExhausted
        expr: >
          sum by (service) (rate(client_retry_exhaustion_total[5m]))
          / sum by (service) (rate(client_calls_total[5m])) > 0.01
        for: 5m
        labels:
          severity: page
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls to {{ $labels.service }} run out of retries."

      - alert: RateLimited
        expr: sum by (origin, scope) (increase(client_throttle_cuts_total[5m])) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.origin }} keeps pushing back."
