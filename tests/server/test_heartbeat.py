import pytest

from gestured.server.runtime.heartbeat import STALL_S, Heartbeat, Stopped


class DrivenPulse(Heartbeat):
    time = 0.0

    def now(self):
        return self.time


def test_it_is_alive_only_while_beats_keep_coming():
    pulse = DrivenPulse()
    assert not pulse.alive
    pulse.beat()
    pulse.time += STALL_S - 1
    assert pulse.alive
    pulse.time += 2
    assert not pulse.alive


def test_an_announced_rest_is_not_a_stall():
    pulse = DrivenPulse()
    pulse.beat(rest_s=100)
    pulse.time += 100
    assert pulse.alive
    pulse.time += STALL_S
    assert not pulse.alive


def test_a_stopped_pulse_is_dead_and_does_not_sleep():
    pulse = DrivenPulse()
    pulse.beat()
    pulse.stop()
    assert not pulse.alive
    with pytest.raises(Stopped):
        pulse.sleep(1e9)
