# Prometheus rules for the file that pure report --format prometheus writes each night.
groups:
  - name: pure-result
    rules:
      - alert: PureVerdictNotPass
        expr: pure_result_verdict{verdict!="pass"} == 1
        labels: {severity: warning}
        annotations:
          summary: The verdict of {{ $labels.command }} through {{ $labels.firewall }} is {{ $labels.verdict }}.
      - alert: PureResultStale
        expr: time() - pure_result_timestamp_seconds > 36 * 3600 or absent(pure_result_timestamp_seconds)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: pure has given no result for 36 hours, or its metrics are gone.
