"""A worker's program. Its argument is the file descriptor of its pipe to the parent."""

import gc
import os
import shutil
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection

import django
from django.conf import settings

from newsdata.errors import NewskgError
from newsdata.sql.recorder import Recorder
from newskg.cli import log_to_console
from newskg.ingestion.on_demand import PageFetcher
from newskg.live import LiveFeed
from newskg.live.background import BuildTask
from newskg.live.retraining import Retraining
from newskg.live.shared import ClickWriter, Shared
from newskg.web import runtime
from newskg.web.dispatch import answering
from newskg.web.workers.parent import SECONDS_TO_STOP, Workers
from newskg.web.workers.remote import Assignment, last_click, remote
from newskg.workspace import Workspace
from recommend.devices import require_device


def main(pipe: Connection) -> None:
    assignment: Assignment = pipe.recv()
    ready, stop = threading.Event(), threading.Event()
    listen = threading.Thread(target=_obey, args=(pipe, assignment, ready, stop), daemon=True)
    listen.start()
    # Importing torch makes millions of objects, which Python would keep scanning.
    gc.set_threshold(10_000)
    log_to_console(assignment.log_level)
    try:
        with _running(assignment):
            signal.signal(signal.SIGTERM, lambda *_: stop.set())
            ready.set()
            pipe.send(None)
            # A signal that reaches another thread does not end this one's wait, so it is short.
            while not stop.wait(0.2):
                pass
    except (NewskgError, OSError) as error:
        if ready.is_set():
            raise
        pipe.send(error)


@contextmanager
def _running(assignment: Assignment) -> Iterator[None]:
    folder, workspace = assignment.folder, Workspace(assignment.workspace)
    settings.configure(**assignment.settings | {"WORKSPACE": workspace})
    django.setup()
    require_device(assignment.device)
    shared = Shared(
        remote(folder, "recorder", Recorder),
        remote(folder, "clicks", ClickWriter),
        remote(folder, "builds", BuildTask),
        last_click(folder),
        encodes=assignment.number == 1,
    )
    retraining = remote(folder, "retraining", Retraining)
    pages, workers = remote(folder, "pages", PageFetcher), remote(folder, "workers", Workers)
    with (
        socket.socket(fileno=assignment.listener) as listener,
        workspace.graph.keep_open(),
        workspace.storage.catalogue.events.recording_with(shared.recorder),
        LiveFeed.sharing(workspace.storage, shared, assignment.device) as feed,
    ):
        runtime.use(feed, retraining, pages, workers)
        if assignment.number == 1:
            runtime.warn_if_empty()
        with answering(listener):
            yield


def _obey(
    pipe: Connection, assignment: Assignment, ready: threading.Event, stop: threading.Event
) -> None:
    """Load the models whenever the parent asks, and stop when it has gone."""
    with suppress(EOFError, OSError):
        while True:
            pipe.recv()
            # The feed reports a fault in loading by itself.
            with suppress(NewskgError):
                runtime.live_feed().load_models()
            pipe.send(None)
    # The parent was killed, so it could not delete this.
    shutil.rmtree(assignment.folder, ignore_errors=True)
    if ready.is_set():
        stop.set()
        threading.Event().wait(SECONDS_TO_STOP)
    os._exit(1)


if __name__ == "__main__":
    main(Connection(int(sys.argv[1])))
