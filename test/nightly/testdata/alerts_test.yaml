# promtool test rules. Time starts at 0.
rule_files: [../../../deploy/nightly/alerts.yaml]
evaluation_interval: 5m
tests:
  - name: a pass, then a fail, then no new result
    interval: 5m
    input_series:
      - {series: 'pure_result_verdict{command="pvp",firewall="fw",verdict="pass"}', values: 1x12 0x600}
      - {series: 'pure_result_verdict{command="pvp",firewall="fw",verdict="fail"}', values: 0x12 1x600}
      - {series: 'pure_result_timestamp_seconds{command="pvp"}', values: 0x612}
    alert_rule_test:
      - {eval_time: 1h, alertname: PureVerdictNotPass}
      - eval_time: 2h
        alertname: PureVerdictNotPass
        exp_alerts:
          - exp_labels: {severity: warning, command: pvp, firewall: fw, verdict: fail}
            exp_annotations: {summary: The verdict of pvp through fw is fail.}
      - {eval_time: 35h, alertname: PureResultStale}
      - eval_time: 37h
        alertname: PureResultStale
        exp_alerts:
          - exp_labels: {severity: warning, command: pvp}
            exp_annotations: &stale {summary: "pure has given no result for 36 hours, or its metrics are gone."}
  - name: no metrics at all
    alert_rule_test:
      - eval_time: 1h
        alertname: PureResultStale
        exp_alerts: [{exp_labels: {severity: warning}, exp_annotations: *stale}]
