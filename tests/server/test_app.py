import math

import pytest
from prometheus_client.parser import text_string_to_metric_families

PATHS = ["/", "/healthz", "/readyz", "/metrics", "/v1/status"]


def test_every_endpoint_answers_this_machine_alone(rig):
    for path in PATHS:
        assert rig.http.get(path).status_code == 200
        assert rig.http.get(path, headers={"host": "example.com"}).status_code == 403
        assert rig.http.get(path, headers={"origin": "http://example.com"}).status_code == 403


@pytest.mark.parametrize("path", ["/docs", "/redoc"])
def test_no_page_loads_scripts_from_elsewhere(rig, path):
    assert rig.http.get(path).status_code == 404


def test_it_is_healthy_but_not_ready_until_a_source_opens(start_rig):
    rig = start_rig(opened=False)
    assert rig.http.get("/healthz").status_code == 200
    ready = rig.http.get("/readyz")
    assert (ready.status_code, ready.json()["reason"]) == (503, "starting")
    rig.open()
    rig.settle()
    assert rig.http.get("/readyz").status_code == 200


def test_a_stuck_pipeline_looks_healthy_nowhere(rig, monkeypatch):
    monkeypatch.setattr(rig.daemon.pipeline.pulse, "now", lambda: math.inf)
    assert [rig.http.get(path).status_code for path in ("/healthz", "/readyz")] == [503, 503]
    assert rig.http.get("/v1/status").json()["healthy"] is False
    assert (rig.metric("gestured_healthy"), rig.metric("gestured_ready")) == (0, 0)


def test_status_names_the_source_model_and_provider(rig):
    status = rig.http.get("/v1/status").json()
    assert (status["source"], status["model"], status["provider"]) == ("streaming", "scripted", "cpu")


def test_metrics_count_steps_and_gestures(rig):
    rig.play("R.R")
    rig.settle()
    families = text_string_to_metric_families(rig.http.get("/metrics").text)
    values = {
        (each.name, *each.labels.values()): each.value for family in families for each in family.samples
    }
    assert all(name.startswith("gestured_") for name, *_ in values)
    assert values["gestured_steps_total",] == 3
    assert values["gestured_gestures_total", "swipe_right"] == 2
    assert values["gestured_gestures_total", "swipe_left"] == 0
    assert values["gestured_model_info", "scripted", "cpu"] == 1
