"""The HTTP and WebSocket routes."""

from importlib.resources import files

from fastapi import FastAPI, WebSocket
from fastapi.responses import HTMLResponse, JSONResponse, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from gestured.server.connection import serve_client
from gestured.server.daemon import Daemon, Report
from gestured.server.guard import Guard


def create_app(daemon: Daemon) -> FastAPI:
    # Without a schema FastAPI serves no /docs, a page that would load its scripts from a CDN.
    app = FastAPI(openapi_url=None)
    app.add_middleware(Guard)

    @app.websocket("/v1/gestures")
    async def gestures(socket: WebSocket) -> None:
        await serve_client(socket, daemon.hub)

    @app.get("/v1/status")
    async def status() -> Report:
        return daemon.report()

    @app.get("/healthz")
    async def healthz() -> Response:
        return _verdict(daemon.why_unhealthy())

    @app.get("/readyz")
    async def readyz() -> Response:
        return _verdict(daemon.why_unready())

    @app.get("/metrics")
    async def metrics() -> Response:
        return Response(generate_latest(daemon.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/")
    async def page() -> Response:
        return HTMLResponse(files("gestured.server").joinpath("page", "index.html").read_bytes())

    return app


def _verdict(fault: str | None) -> Response:
    return JSONResponse({"ok": True}) if fault is None else JSONResponse({"ok": False, "reason": fault}, 503)
