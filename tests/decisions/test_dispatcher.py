"""Several subscribers on one stream: claims, breaks and reloads."""

import random
import re
from dataclasses import replace

import pytest

from gestured.decisions.dispatcher import SETTLE_US, Dispatcher
from gestured.decisions.trigger import Gesture
from gestured.protocol import PinchMessage, Subscription
from tests.scripts import LETTERS, MANIFEST, PUBLISHED, STEP_US, brief, readings, steps


class Stream:
    def __init__(self):
        self.dispatcher, self._next = Dispatcher(MANIFEST, Subscription()), 0

    def add(self, **parameters):
        return self.dispatcher.add(Subscription(**parameters))

    def play(self, *hands):
        for step in steps(*hands, first=self._next):
            self.dispatcher.update(step)
            self._next += 1


def told(session):
    return [brief(each) for each in session.take()]


@pytest.fixture
def stream():
    return Stream()


def test_each_subscriber_has_its_own_settings(stream):
    sessions = [stream.add(), stream.add(threshold=0.5), stream.add(threshold=0.99), stream.add(hand="left")]
    stream.play("l.R")
    assert list(map(told, sessions)) == [
        [("swipe_right", 2)],
        [("swipe_left", 0), ("swipe_right", 2)],
        [],
        [],
    ]


def test_a_newcomer_gets_the_hand_in_view_but_no_gesture_that_is_under_way(stream):
    stream.play("..L")
    newcomer = stream.add(events="hand")
    stream.play("L.")
    assert told(newcomer) == [("right in", 2)]


def test_strokes_just_after_a_break_are_not_trusted_even_after_their_wait(stream):
    session = stream.add()
    stream.dispatcher.interrupt(resumes_us=0)
    stream.play("." * (SETTLE_US // STEP_US - 2) + "P.LL.R......")
    assert told(session) == [("swipe_right", SETTLE_US // STEP_US + 3)]


def test_a_break_cancels_a_hold_and_loses_a_waiting_pinch(stream):
    session = stream.add(events="pinch")
    stream.play("P=")
    stream.dispatcher.interrupt()
    stream.play("==........")
    assert told(session) == [("down", 0), ("cancel", 1)]


@pytest.mark.parametrize("app", [{}, {"threshold": 0.4}, {"pairing_ms": 0}, {"wake": "double_pinch"}])
@pytest.mark.parametrize("wanted", [None, "pinch"])
def test_a_claimed_double_pinch_reaches_no_other_whole_or_in_parts(stream, wanted, app):
    shell, other = (
        stream.add(gestures="double_pinch", exclusive=True),
        stream.add(gestures=wanted, events="pinch", **app),
    )
    stream.play("vP...P==" + "." * 30)
    assert (told(shell), told(other)) == ([("double_pinch", 5)], [])


def test_a_single_pinch_reaches_the_others_once_the_claimant_has_let_it_go(stream):
    stream.add(gestures="double_pinch", exclusive=True)
    other = stream.add(gestures="pinch", events="pinch")
    stream.play("P========.")
    assert told(other) == [("down", 6), ("pinch", 6), ("up", 9)]


def test_a_claimed_pinch_is_no_part_of_anothers_double_pinch(stream):
    claimant, other = stream.add(gestures="pinch", exclusive=True), stream.add()
    stream.play("P.P.L")
    assert (told(claimant), told(other)) == ([("pinch", 0), ("pinch", 2)], [("swipe_left", 4)])


def test_pinch_and_double_pinch_can_have_different_owners(stream):
    shell, app = (
        stream.add(gestures="double_pinch", exclusive=True),
        stream.add(gestures="pinch", exclusive=True),
    )
    stream.play("P.P.....P......")
    assert (told(shell), told(app)) == ([("double_pinch", 2)], [("pinch", 14)])


def test_the_latest_claim_wins_and_ends_with_its_subscriber(stream):
    plain, first, second = (
        stream.add(),
        stream.add(exclusive=True),
        stream.add(gestures="swipe_left", exclusive=True),
    )
    stream.play("LR")
    stream.dispatcher.remove(second)
    stream.play("L")
    stream.dispatcher.remove(first)
    stream.play("R")
    assert told(second) == [("swipe_left", 0)]
    assert (told(first), told(plain)) == ([("swipe_right", 1), ("swipe_left", 2)], [("swipe_right", 3)])


def test_the_pinch_that_closes_a_dialog_does_not_reach_the_app_behind_it(stream):
    app, dialog = stream.add(), stream.add(gestures="pinch", exclusive=True)
    stream.play("P")
    stream.dispatcher.remove(dialog)
    stream.play("." * 10)
    assert (told(dialog), told(app)) == ([("pinch", 0)], [])


def test_a_claim_on_one_hand_leaves_the_other(stream):
    other = stream.add(gestures="pinch")
    stream.add(hand="left", exclusive=True)
    stream.play("P.", readings("P.", hand="left", track=1))
    assert [(each.hand, each.t_us) for each in other.take()] == [("right", 0)]


def test_a_claim_cancels_anothers_hold(stream):
    other = stream.add(gestures=(), events="pinch")
    stream.play("P=")
    stream.add(exclusive=True)
    stream.play("=.")
    assert told(other) == [("down", 0), ("cancel", 1)]


def random_subscription(rng, **fixed):
    choices = {
        "gestures": [None, *(rng.sample(PUBLISHED, rng.randint(1, 3)) for _ in range(3))],
        "threshold": [None, None, 0.4, 0.85],
        "pairing_ms": [None, None, 0, 200, 1000],
        "hand": [None, None, "left", "right"],
        "wake": [None, None, *PUBLISHED],
        "events": ["pinch", "pinch,hand"],
    }
    chosen = {name: rng.choice(values) for name, values in choices.items()} | fixed
    return Subscription(**chosen, awake_s=rng.choice([0.05, 1]) if chosen["wake"] else None)


def random_script(rng, length):
    return "".join(rng.choice([*LETTERS, *"PP==.. _"]) * rng.choice([1, 1, 1, 2, 9]) for _ in range(length))


def random_hand(rng, spiky):
    script = random_script(rng, 6)
    traits = {"hand": ["left", "right"], "track": [0, 1, 2], "x": [60, 90, 220]}
    runs = {
        name: [each for _ in script for each in [rng.choice(values)] * 5] for name, values in traits.items()
    }
    return readings(script, spiky=spiky, **runs)


@pytest.mark.parametrize("seed", range(60))
def test_every_down_ends_in_one_up_or_cancel_whatever_happens(stream, seed):
    rng, dispatcher = random.Random(seed), stream.dispatcher
    sessions = [stream.add(events="pinch"), *(dispatcher.add(random_subscription(rng)) for _ in range(4))]

    def inject():
        phase, hand = rng.choice(["down", "down", "move", "up", "cancel"]), rng.choice(["left", "right"])
        gesture = Gesture("pinch", 1, hand, dispatcher.t_us) if phase == "down" else None
        dispatcher.inject(gesture, [PinchMessage(phase=phase, hand=hand, dx=0, dy=0, t_us=dispatcher.t_us)])

    def drop_a_claim():
        for session in dispatcher.sessions[5:][:1]:
            dispatcher.remove(session)

    def go_back_in_time():
        dispatcher.update(replace(steps("P", first=stream._next)[0], last=True))
        stream._next = 0

    happenings = [
        inject,
        drop_a_claim,
        go_back_in_time,
        lambda: dispatcher.add(random_subscription(rng, exclusive=True)),
        lambda: dispatcher.interrupt(rng.choice([None, dispatcher.t_us])),
        lambda: dispatcher.reconfigure(MANIFEST, Subscription(threshold=rng.uniform(0.3, 0.9)), None),
        dispatcher.sleep,
    ]
    for _ in range(20):
        stream.play(*(random_hand(rng, spiky=seed % 3 > 0) for _ in range(2)))
        rng.choice(happenings)()
    dispatcher.interrupt()
    assert "down" in {brief(each)[0] for each in sessions[0].decided}
    for session in sessions:
        decided, awake = session.take(), not session.subscription.wake
        for hand in ("left", "right"):
            phases = [
                each.phase[0] for each in decided if isinstance(each, PinchMessage) and each.hand == hand
            ]
            assert re.fullmatch("(dm*[uc])*", "".join(phases))
        for name, _ in map(brief, decided):
            assert awake == (name != "wake")
            awake = name != "sleep"


@pytest.mark.parametrize("seed", range(150))
def test_a_stroke_that_a_claimant_gets_reaches_nobody_else(stream, seed):
    rng = random.Random(seed)
    subscriptions = [random_subscription(rng, wake=None, exclusive=index < 2) for index in range(5)]
    rng.shuffle(subscriptions)
    sessions = [stream.dispatcher.add(each) for each in subscriptions]
    for _ in range(12):
        name, script = rng.choice(
            [("L", "lL"), ("R", "R"), ("P", "vP=="), ("P", "p"), ("PP", "P.D"), ("PP", "vP..P=")]
        )
        side = rng.choice(["left", "right"])
        stream.play(readings(script + "." * 32, hand=side, track=side == "left"))
        heard = {
            session: [brief(each)[0] for each in session.take() if getattr(each, "type", "") != "hand"]
            for session in sessions
        }
        for claimant in sessions:
            if claimant.subscription.exclusive and set(heard[claimant]) & set(claimant.gestures):
                assert not [each for each in sessions if each is not claimant and heard[each]], (name, script)
