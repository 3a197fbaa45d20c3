"""The API: its routes, and the chores that run beside them."""

import asyncio
import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version

from anyio import to_thread
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

import rankfill.formats.delimited  # noqa: F401  Or the first upload would wait for it.
from rankfill_service import openapi, problems, webhooks
from rankfill_service.access import Access
from rankfill_service.backend import Backend
from rankfill_service.changes import Changes
from rankfill_service.helpers import Helpers
from rankfill_service.middleware import Envelope
from rankfill_service.routes import arrays, batches, jobs, matrices, models, operations, queries, submit, web
from rankfill_worker.errors import UNAVAILABLE
from rankfill_worker.jobs.sharing import SharedStore
from rankfill_worker.logs import log_failure
from rankfill_worker.reconciler import Reconciler
from rankfill_worker.settings import Settings


def create_app(settings: Settings) -> FastAPI:
    app = FastAPIOffline(
        title="rankfill",
        summary="Matrix completion: send the known entries, get the rest.",
        version=version("rankfill"),
        lifespan=_lifespan,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        generate_unique_id_function=lambda route: route.name,
        separate_input_output_schemas=False,
    )
    webhooks.check_settings(settings)
    app.state.settings, app.state.access = settings, Access(settings)
    for module in submit, matrices, jobs, arrays, queries, models, batches, operations, web:
        app.include_router(module.router)
    app.mount("/static", StaticFiles(directory=web.STATIC))
    app.add_middleware(Envelope, access=app.state.access, public_url=settings.public_url)
    problems.install(app)
    openapi.complete_document(app)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    backend = app.state.backend = Backend(app.state.settings)
    changes = app.state.changes = Changes(backend)
    helpers = app.state.helpers = Helpers(backend.settings.cores)
    gc.freeze()
    chores = [_reconcile(backend, helpers)]
    if backend.settings.webhook_hosts:
        chores.append(webhooks.Courier(backend).run())
    tasks = [asyncio.create_task(chore) for chore in chores]
    with changes.listening():
        yield
    for task in tasks:
        task.cancel()


async def _reconcile(backend: Backend, helpers: Helpers) -> None:
    reconciler = Reconciler(backend.jobs)
    store = SharedStore(backend.database)
    while True:
        helpers.retire_idle()
        try:
            with suppress(*UNAVAILABLE):
                await to_thread.run_sync(backend.kept_models.forget_deleted)
                await to_thread.run_sync(reconciler.recover)
                await to_thread.run_sync(store.announce)
                await to_thread.run_sync(reconciler.clean_up)
        except Exception as error:
            log_failure("reconciling raised", error)
        await asyncio.sleep(1)
