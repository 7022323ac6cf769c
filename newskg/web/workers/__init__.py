"""`newskg serve --workers N`: one parent process, and N workers that answer on its socket.

`parent` holds what a server must have only once, and keeps the workers running. `worker` is a
worker's program. `remote` is how a worker calls the parent.

Workers are new Python processes. A fork would not be safe, since polars, torch and the server
itself have threads. The process managers of gunicorn and uvicorn run only their own HTTP servers,
which have no thread pool for each path, and they take over the main thread and its signals.
"""
