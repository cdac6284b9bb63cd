import json
import re
from pathlib import Path

import pytest

from gestured.server.runtime.daemon import Daemon
from gestured.server.runtime.reload import load_reader
from gestured.settings import Settings
from gestured.sources.camera import CameraSource

RULES = Path(__file__).parents[2] / "deploy" / "alerts.yml"

WELL = {
    'up{job="gestured"}': "1x20",
    "gestured_healthy": "1x20",
    "gestured_ready": "1x20",
    "gestured_process_start_time_seconds": "5x10 600x10",
    "gestured_reconnects_total": "0x10 1x10",
    "gestured_steps_total": "0+750x20",
    "gestured_steps_dropped_total": "0+1x20",
    'gestured_provider_fallback{cause="absent"}': "1x20",
    "gestured_reload_failed": "0x20",
    "gestured_slow_clients_closed_total": "0x20",
}
STANDBY = {"gestured_steps_total": "9x20", "gestured_steps_dropped_total": "0x20"}
FAULTS = {
    "GesturedDown": {'up{job="gestured"}': "0x20"},
    "GesturedStuck": {"gestured_healthy": "0x20", "gestured_ready": "0x20"},
    "GesturedRestarting": {"gestured_process_start_time_seconds": "0+60x20"},
    "GesturedNoCamera": {"gestured_ready": "0x20"},
    "GesturedCameraFlapping": {"gestured_reconnects_total": "0+1x20"},
    "GesturedFallingBehind": {"gestured_steps_dropped_total": "0+100x20"},
    "GesturedNpuFailed": {'gestured_provider_fallback{cause="failed"}': "1x20"},
    "GesturedReloadFailed": {"gestured_reload_failed": "1x20"},
    "GesturedSlowClients": {"gestured_slow_clients_closed_total": "0+1x20"},
}


def scenario(changes, *alerts):
    firing = [{"labels": f'{{alertname="{alert}"}}', "value": 1} for alert in alerts]
    query = 'count by (alertname) (ALERTS{alertstate="firing"})'
    return {
        "interval": "1m",
        "input_series": [{"series": name, "values": values} for name, values in (WELL | changes).items()],
        "promql_expr_test": [{"expr": query, "eval_time": "20m", "exp_samples": firing}],
    }


def test_each_alert_fires_on_its_own_fault_alone(program, tmp_path):
    assert list(FAULTS) == re.findall(r"alert: (\w+)", RULES.read_text())
    tests = [scenario({}), scenario(STANDBY), *(scenario(fault, name) for name, fault in FAULTS.items())]
    (path := tmp_path / "tests.json").write_text(json.dumps({"rule_files": [str(RULES)], "tests": tests}))
    assert "SUCCESS" in program("promtool", "check", "rules", RULES)
    assert "SUCCESS" in program("promtool", "test", "rules", path)


@pytest.mark.skipif(not Path("/proc").is_dir(), reason="the process's metrics come from /proc")
def test_the_rules_and_the_manual_use_metrics_that_exist():
    settings = Settings()
    registry = Daemon(settings, CameraSource(settings.camera), load_reader(settings)).metrics.registry
    families = list(registry.collect())
    published = {sample.name for family in families for sample in family.samples}
    published |= {f"{family.name}_total" for family in families if family.type == "counter"}
    for path in (RULES, RULES.parents[1] / "docs" / "monitoring.md"):
        assert set(re.findall(r"\bgestured_\w+", path.read_text(encoding="utf-8"))) <= published
