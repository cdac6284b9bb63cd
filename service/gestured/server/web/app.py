"""The HTTP and WebSocket routes."""

from fastapi import FastAPI, Request, WebSocket
from fastapi.responses import JSONResponse, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from gestured.protocol import json_schema
from gestured.server.runtime.daemon import Daemon, Report
from gestured.server.trials.routes import Trials
from gestured.server.web import pages
from gestured.server.web.connection import serve_client
from gestured.server.web.guard import Guard
from gestured.server.web.injection import Injections
from gestured.server.web.own_origin import is_own_page
from gestured.server.web.view import View


def create_app(daemon: Daemon) -> FastAPI:
    # Without a schema FastAPI serves no /docs, a page that would load its scripts from a CDN.
    app = FastAPI(openapi_url=None)
    app.add_middleware(Guard)
    injections, view, trials = Injections(daemon), View(daemon), Trials(daemon)

    @app.websocket("/v1/gestures")
    async def gestures(socket: WebSocket) -> None:
        await serve_client(socket, daemon.hub)

    @app.websocket("/v1/view")
    async def watch(socket: WebSocket) -> None:
        await (view.serve(socket) if is_own_page(socket.headers) else socket.close())

    @app.websocket("/v1/trial")
    async def trial(socket: WebSocket) -> None:
        await (trials.serve(socket) if is_own_page(socket.headers) else socket.close())

    @app.post("/v1/inject")
    async def inject(request: Request) -> Response:
        return await injections.answer(request)

    @app.get("/v1/schema.json")
    async def schema() -> Response:
        return JSONResponse(json_schema(), headers=pages.PUBLIC)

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

    async def file(request: Request) -> Response:
        return pages.static(request.scope["path"])

    for path in pages.FILES:
        app.add_route(path, file)

    return app


def _verdict(fault: str | None) -> Response:
    return JSONResponse({"ok": True}) if fault is None else JSONResponse({"ok": False, "reason": fault}, 503)
