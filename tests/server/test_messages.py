import json
import re
import subprocess
import sys
from pathlib import Path

from gestured.decisions.decider import Numbering
from gestured.decisions.trigger import Gesture
from gestured.protocol import MESSAGE, BaseMessage, CloseCode

MANUAL = (Path(__file__).parents[2] / "docs" / "protocol.md").read_text(encoding="utf-8")


def test_the_manual_shows_every_message_and_each_round_trips():
    examples = re.findall(r'^\{"type".*', MANUAL, re.MULTILINE)
    messages = [MESSAGE.validate_json(example) for example in examples]
    assert {type(message) for message in messages} == set(BaseMessage.__subclasses__())
    assert [json.loads(message.to_json()) for message in messages] == list(map(json.loads, examples))


def test_the_manual_lists_every_close_code():
    assert set(CloseCode) <= set(map(int, re.findall(r"^\| (1\d\d\d) \|", MANUAL, re.MULTILINE)))


def test_fields_that_are_not_set_are_left_out():
    gesture = Gesture("pinch", 0.9, "left", 80_000)
    common = {
        "type": "gesture",
        "seq": 1,
        "gesture": "pinch",
        "confidence": 0.9,
        "hand": "left",
        "t_us": 80_000,
    }
    for message, extra in [
        (Numbering().message(gesture, unix_ms=5), {"unix_ms": 5}),
        (Numbering("a.raw").message(gesture), {"file": "a.raw"}),
        (Numbering("caf\udce9.raw").message(gesture), {"file": r"caf\udce9.raw"}),
    ]:
        assert json.loads(message.to_json()) == common | extra


def test_messages_load_without_the_web_stack_or_the_model():
    script = "import sys, gestured.protocol; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"fastapi", "uvicorn", "onnxruntime"} & set(loaded)


def test_the_served_schema_describes_every_message(rig):
    schema = rig.http.get("/v1/schema.json").json()
    assert len(schema["oneOf"]) == len(BaseMessage.__subclasses__())
    for example in map(json.loads, re.findall(r'^\{"type".*', MANUAL, re.MULTILINE)):
        described = schema["$defs"][schema["discriminator"]["mapping"][example["type"]].rpartition("/")[2]]
        assert {"type"} <= set(described["required"]) <= set(example) <= set(described["properties"])
