"""The entry point of `gestured`. It imports next to nothing until signals are taken care of."""

import os
import signal
import sys

from gestured.server.signals import cover_start_up

EXIT_INTERRUPTED = 128 + signal.SIGINT


def main(arguments: list[str] | None = None) -> None:
    # numpy's BLAS would start a spinning thread for each core, for matrices that need one.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        if arguments is None:
            _cover_signals(daemon=sys.argv[1:2] in (["serve"], ["demo"]))
        from gestured.cli.app import app
        from gestured.cli.console import run_command

        run_command(app, "gestured", arguments)
    except BaseException as error:
        if _is_interruption(error):
            sys.exit(EXIT_INTERRUPTED)
        raise


def _cover_signals(*, daemon: bool) -> None:
    """Until a command takes them over. An exit, unlike a kill, removes a file that is half written."""
    if daemon:
        cover_start_up()
    else:
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))


def _is_interruption(error: BaseException | None) -> bool:
    """Ctrl-C while a library loads comes out as that library's own error."""
    while error is not None and not isinstance(error, KeyboardInterrupt):
        error = error.__cause__ or error.__context__
    return error is not None
