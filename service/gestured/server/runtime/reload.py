"""SIGHUP: take up new settings and a new model together, or neither."""

import asyncio
import logging
from collections.abc import Callable

from gestured.errors import GesturedError
from gestured.recognition.models.model import Model
from gestured.recognition.reader import HandReader
from gestured.server.runtime import logs
from gestured.server.runtime.daemon import Daemon
from gestured.settings import Settings, SettingsError, is_loopback

NEED_A_RESTART = ("host", "port", "max_clients")

log = logging.getLogger(__name__)


def load_reader(settings: Settings) -> HandReader:
    model = Model.load(settings.model, settings.provider)
    return HandReader(model, ignore_hot_pixels=settings.camera.ignore_hot_pixels)


class Reloader:
    """Requests that come during a reload are met by one more."""

    def __init__(self, daemon: Daemon, read_settings: Callable[[], Settings]) -> None:
        self._daemon, self._read_settings = daemon, read_settings
        self._wanted = asyncio.Event()

    def request(self) -> None:
        self._wanted.set()

    async def run(self) -> None:
        daemon = self._daemon
        while True:
            await self._wanted.wait()
            self._wanted.clear()
            try:
                settings, reader = await asyncio.to_thread(self.prepare)
            except Exception as error:
                expected = isinstance(error, GesturedError | OSError)
                log.error(
                    "reload failed, so the old settings and model stay: %s", error, exc_info=not expected
                )
                daemon.reload_error = str(error)
                daemon.metrics.reloads.labels("failed").inc()
            else:
                logs.set_level(settings.log_level)
                daemon.adopt(settings, reader)
                log.info("reloaded: %s", daemon.describe_model())
                daemon.reload_error = None
                daemon.metrics.reloads.labels("ok").inc()

    def prepare(self) -> tuple[Settings, HandReader]:
        old, new = self._daemon.settings, self._read_settings()
        if new.token is None and not is_loopback(old.host):
            raise SettingsError(f"the token cannot go while gestured listens on {old.host}. Restart it")
        running, reader = self._daemon.pipeline.reader, load_reader(new)
        # A new reader starts blind, and would lose a gesture that is under way.
        if _traits(reader, new) == _traits(running, old):
            reader = running
        kept = {key: getattr(old, key) for key in NEED_A_RESTART if getattr(old, key) != getattr(new, key)}
        if kept:
            log.warning("the change of %s waits for a restart", ", ".join(kept))
        return new.model_copy(update=kept), reader


def _traits(reader: HandReader, settings: Settings) -> tuple[object, ...]:
    model = reader.model
    return (
        model.manifest,
        model.provider,
        model.fallback,
        settings.provider,
        settings.camera.ignore_hot_pixels,
    )
