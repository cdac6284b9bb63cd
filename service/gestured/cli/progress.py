"""How far a command has come through its recordings, on standard error."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Self

import typer

if TYPE_CHECKING:
    from gestured.events import Events
    from gestured.sources.recording import Recording

ProgressOption = Annotated[
    bool | None,
    typer.Option("--progress/--no-progress", help="Show progress. Default: if standard error is a terminal."),
]

_ERASE_LINE = "\r\x1b[K"
_NAME_WIDTH = 50


class Progress:
    """One line that a terminal rewrites at each percent. Elsewhere, a new line at each tenth."""

    def __init__(self, passes: int, wanted: bool | None) -> None:
        self._on_terminal = sys.stderr.isatty()
        self._wanted = self._on_terminal if wanted is None else wanted
        self._passes = passes
        self._begun = 0
        self._shown = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def follow(self, recording: "Recording") -> Iterator["Events"]:
        """Make the next pass, over this recording."""
        self._begun += 1
        for events in recording:
            self._show(recording.share_read, str(recording.path)[-_NAME_WIDTH:])
            yield events

    def _show(self, share: float, name: str) -> None:
        percent = int(share * 100) if self._on_terminal else int(share * 10) * 10
        line = f"[{self._begun}/{self._passes}] {percent:3}%  {name}"
        if self._wanted and line != self._shown:
            self._shown = line
            self._write(_ERASE_LINE + line if self._on_terminal else line + "\n")

    def clear(self) -> None:
        """Make way for other output."""
        if self._on_terminal and self._shown:
            self._shown = ""
            self._write(_ERASE_LINE)

    def _write(self, text: str) -> None:
        print(text, end="", file=sys.stderr, flush=True)
