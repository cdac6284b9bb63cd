from pathlib import Path

import pytest

from gestured.tools.labels import MAX_LABELS_BYTES, Label, LabelsError, labels_path, read_labels, write_labels

HEADER = "gesture,start_us,end_us\n"
LABEL = Label("swipe_left", 1_250_000, 1_443_562)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.labels.csv"


def test_labels_lie_beside_their_recording():
    assert labels_path("trials/ann.2.raw") == Path("trials/ann.2.labels.csv")


@pytest.mark.parametrize("labels", [[], [LABEL, Label("pinch", 0, 0)]])
def test_labels_read_back(path, labels):
    write_labels(path, labels)
    assert path.read_text().startswith(HEADER)
    assert read_labels(path) == labels


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffgesture,start_us,end_us\r\nswipe_left,1250000,1443562\r\n,,\r\n",
        "sep=;\ngesture;start_us;end_us\nswipe_left;1.250.000;1443562,00",
        "gesture\tstart_us\tend_us\rswipe_left\t1\u00a0250\u00a0000\t1443562.0\r",
        'Trial 3,,\n\nGesture, Start us, END_US\n# warm-up\n Swipe Left, "1,250,000", 1.443562E+06\n',
        ',end_us,notes,gesture,start_us\n0,1443562,"slow, then\nquick",swipe_left,1250000\n',
    ],
)
def test_files_as_spreadsheets_save_them(path, text):
    path.write_bytes(text.encode())
    assert read_labels(path) == [LABEL]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("pinch,1.25,2", "start_us is '1.25'"),
        ("pinch,1.000,2000", "start_us is '1.000'"),
        ("pinch,1,1.44E+06", "end_us is '1.44E.06'"),
        ("pinch,-1,2", "start_us is '-1'"),
        ("pinch,1", "end_us is ''"),
        ("pinch,1,250,000,1,443,562", "more cells than the header"),
        ("pinch,9,2", "end_us 2 is before start_us 9"),
        (",1,2", "the gesture is empty"),
        ("#REF!,1,2", "unknown gesture '#REF!'"),
        ("pnich,1,2", "unknown gesture 'pnich'; use one of pinch, swipe_left"),
    ],
)
def test_a_bad_row_is_named_with_its_cause(path, row, cause):
    path.write_text(f"{HEADER}\npinch,1,2\n{row}\n")
    with pytest.raises(LabelsError, match=f"a.labels.csv, row 4: {cause}"):
        read_labels(path, known=["pinch", "swipe_left"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "begin the file with gesture,start_us,end_us"),
        (b"pinch,1,2\n", "no row names the columns"),
        (b"gesture,start_us,end_us,end_us\n", "end_us appears twice"),
        pytest.param(HEADER.encode() + b'"' + b"x" * 200_000, "row 2.*quotes", id="open quote"),
        pytest.param(b"\n" * (MAX_LABELS_BYTES + 1), "4 MiB", id="too large"),
    ],
)
def test_a_bad_file_is_refused(path, content, message):
    path.write_bytes(content)
    with pytest.raises(LabelsError, match=message):
        read_labels(path)


def test_a_missing_file_says_how_to_make_one(path):
    with pytest.raises(LabelsError, match="create it with the header"):
        read_labels(path)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "mac-roman", "utf-8"])
def test_a_note_may_be_in_any_encoding(path, encoding):
    text = "gesture\tstart_us\tend_us\tnote\r\nswipe_left\t1\u00a0250\u00a0000\t1443562\tl\u00e9ger\r\n"
    path.write_bytes(text.encode(encoding))
    assert read_labels(path) == [LABEL]


@pytest.mark.parametrize("notes", [('"slow', "", ""), ('"', '"', "x"), ('"', "", '"'), ('"a', 'b"', "")])
@pytest.mark.parametrize("layout", ["pinch,1,2,{}", "{},pinch,1,2"])
def test_a_stray_quote_never_loses_a_row(path, notes, layout):
    header = layout.replace("pinch,1,2", HEADER.strip()).format("note")
    path.write_text("\n".join([header, layout.format("quick"), *map(layout.format, notes)]))
    with pytest.raises(LabelsError, match="row 3: a quote"):
        read_labels(path)


def test_quotes_that_take_in_no_row_are_harmless(path):
    notes = ['"quick" one', 'a 2" gap', '"first, second, third\nline 2"', '"']
    path.write_text("gesture,start_us,end_us,note\n" + "".join(f"pinch,1,2,{note}\n" for note in notes))
    assert read_labels(path) == [Label("pinch", 1, 2)] * 4


def test_an_export_shares_its_recording_s_labels_unless_it_has_its_own(tmp_path):
    assert labels_path(tmp_path / "a_cd.dat") == tmp_path / "a.labels.csv"
    (tmp_path / "a_cd.labels.csv").touch()
    assert labels_path(tmp_path / "a_cd.dat") == tmp_path / "a_cd.labels.csv"
