# Prometheus alerts for a scrape job named gestured. docs/operating.md has the job and the remedies.
groups:
  - name: gestured
    rules:
      - alert: GesturedDown
        expr: up{job="gestured"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "gestured does not answer. See: systemctl status gestured"

      - alert: GesturedStuck
        expr: gestured_healthy == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "The pipeline is stuck, and no watchdog has restarted it."

      - alert: GesturedRestarting
        expr: changes(gestured_process_start_time_seconds[15m]) >= 3
        labels: { severity: critical }
        annotations:
          summary: "gestured keeps restarting. See: journalctl -u gestured -p warning"

      - alert: GesturedNoCamera
        expr: gestured_ready == 0 and gestured_healthy == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "No camera is open. /readyz has the reason."

      - alert: GesturedCameraFlapping
        expr: increase(gestured_reconnects_total[15m]) > 5
        labels: { severity: warning }
        annotations:
          summary: "The camera keeps being lost. Check its cable and power."

      - alert: GesturedFallingBehind
        expr: >-
          rate(gestured_steps_dropped_total[5m])
          / (rate(gestured_steps_total[5m]) + rate(gestured_steps_dropped_total[5m])) > 0.05
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Over 5% of steps are dropped. Look for flicker, or set camera.rate_limit_mev_s."

      - alert: GesturedNpuFailed
        expr: gestured_provider_fallback{cause="failed"} == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The Hexagon failed and the model is on the CPU. A reload tries it again."

      - alert: GesturedReloadFailed
        expr: gestured_reload_failed == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The config on disk was refused, and the next start would fail. /v1/status has the reason."

      - alert: GesturedSlowClients
        expr: increase(gestured_slow_clients_closed_total[15m]) > 3
        labels: { severity: warning }
        annotations:
          summary: "An app keeps being closed because it does not read its gestures."
