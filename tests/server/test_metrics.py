from gestured.recognition.models.providers import Fallback


def test_a_fallback_shows_in_the_status_and_the_metrics_as_it_happens(rig, monkeypatch):
    assert rig.http.get("/v1/status").json()["fallback"] is None
    assert rig.metric("gestured_provider_fallback", cause="failed") == 0
    monkeypatch.setattr(rig.daemon.pipeline.reader.model, "fallback", Fallback("failed", "DSP restart"))
    assert rig.http.get("/v1/status").json()["fallback"] == "DSP restart"
    assert [rig.metric("gestured_provider_fallback", cause=each) for each in ("absent", "failed")] == [0, 1]


def test_the_pipelines_counters_are_published(rig):
    names = {
        "steps_run": "gestured_steps_run_total",
        "steps_skipped": "gestured_steps_skipped_total",
        "steps_dropped": "gestured_steps_dropped_total",
        "reconnects": "gestured_reconnects_total",
        "lag_s": "gestured_lag_seconds",
    }
    for value, counter in enumerate(names, 1):
        setattr(rig.daemon.pipeline.counters, counter, value)
    assert [rig.metric(name) for name in names.values()] == [1, 2, 3, 4, 5]
