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


class Progress:
    """One bar for all the passes. A terminal erases it at the end, and a log keeps it."""

    def __init__(self, passes: int, wanted: bool | None) -> None:
        on_terminal = sys.stderr.isatty()
        self._bar, self._begun = None, 0
        if on_terminal if wanted is None else wanted:
            from tqdm import tqdm

            layout = "{percentage:3.0f}%|{bar:20}| {remaining} left  {desc}"
            self._bar = tqdm(
                total=passes, bar_format=layout, leave=not on_terminal, mininterval=0.1 if on_terminal else 5
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def follow(self, recording: Recording) -> Iterator[Events]:
        """Make the next pass, over this recording."""
        done, self._begun = self._begun, self._begun + 1
        for events in recording:
            self._show(done + recording.share_read, recording.path.name)
            yield events
        self._show(done + 1, recording.path.name)

    def _show(self, passes: float, name: str) -> None:
        if self._bar is not None:
            self._bar.set_description_str(name, refresh=False)
            self._bar.update(passes - self._bar.n)

    def clear(self) -> None:
        """Make way for other output."""
        if self._bar is not None:
            self._bar.clear()
