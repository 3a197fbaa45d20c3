"""`rankfill api`"""

import socket

import uvicorn

from rankfill.kernels.blas import one_blas_thread
from rankfill_service.access import with_generated_key
from rankfill_service.app import create_app
from rankfill_service.cli.listener import listen, url_of
from rankfill_worker.jobs.database import Database
from rankfill_worker.jobs.sharing import SharedStore, check_store
from rankfill_worker.jobs.suitability import check_redis
from rankfill_worker.logs import log
from rankfill_worker.settings import Settings


@one_blas_thread()
def run_api(settings: Settings, inherited_socket: int | None) -> None:
    app = create_app(settings := with_generated_key(settings))
    check_redis(settings)
    check_store(Database(settings), SharedStore.announce)
    listener = listen(settings) if inherited_socket is None else socket.socket(fileno=inherited_socket)
    listener.set_inheritable(False)
    log("api started", url=url_of(listener))
    config = uvicorn.Config(
        app, log_config=None, access_log=False, server_header=False, timeout_keep_alive=75, timeout_graceful_shutdown=2
    )
    uvicorn.Server(config).run(sockets=[listener])
