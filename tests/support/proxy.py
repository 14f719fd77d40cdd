"""A proxy on loopback that can stop forwarding while its connections stay open."""

import select
import socket
import threading
from contextlib import contextmanager, suppress
from types import SimpleNamespace


@contextmanager
def proxy_to(port):
    """Yields its `port`. From the first bytes that hold its `last_words`, it `is_silent`."""
    listener, ended = socket.create_server(("127.0.0.1", 0)), threading.Event()
    proxy = SimpleNamespace(port=listener.getsockname()[1], last_words=None, is_silent=threading.Event())

    def forward(client):
        with suppress(OSError), client, socket.create_connection(("127.0.0.1", port)) as server:
            while not proxy.is_silent.is_set():
                for source in select.select([client, server], [], [], 0.1)[0]:
                    if not (data := source.recv(65536)):
                        return
                    if proxy.last_words and proxy.last_words in data:
                        proxy.is_silent.set()
                    else:
                        (server if source is client else client).sendall(data)
            ended.wait()

    def accept():
        with suppress(OSError):
            while True:
                threading.Thread(target=forward, args=[listener.accept()[0]], daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    try:
        yield proxy
    finally:
        ended.set()
        listener.close()
