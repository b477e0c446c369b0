# Prometheus alert rules for `steady worker --listen`. Adjust the thresholds to your traffic.
# Every worker of a queue reports the same depth, so these take the maximum and not the sum.
groups:
  - name: libsteady-worker
    rules:
      # Calls that are due later are no backlog, so this is not steady_queue_pending.
      - alert: QueueDeep
        expr: max by (queue) (steady_queue_due) > 10000
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} calls in {{ $labels.queue }} wait for a worker."

      - alert: QueueLate
        expr: max by (queue) (steady_queue_oldest_due_seconds) > 300
        for: 1m
        labels:
          severity: page
        annotations:
          summary: A call in {{ $labels.queue }} is {{ $value | humanizeDuration }} overdue.

      # A sweep settles unknown calls after an hour. A failed call counts until it is retried
      # with success, or given up with steady.cancel.
      - alert: DeadLetters
        expr: max by (queue, outcome) (steady_queue_dead_letters) > 0
        for: 2h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.queue }} has had {{ $labels.outcome }} dead letters for two hours."

      # The rules above go quiet when no worker reports, or none can reach the database.
      - alert: QueueUnserved
        expr: >
          max by (queue) (max_over_time(steady_journal_up[1d]))
          unless max by (queue) (steady_journal_up) == 1
        for: 2m
        labels:
          severity: page
        annotations:
          summary: No worker of {{ $labels.queue }} is running and can use the journal.
