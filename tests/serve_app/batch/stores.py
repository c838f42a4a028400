"""Azurite on 127.0.0.1 as Azure's storage, and a line to a store that loses what it is told to."""

import base64
import re
import shutil
import socket
import socketserver
import threading
import uuid
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta

import pytest
from azure.storage.blob import BlobServiceClient, generate_container_sas

from bench.servers import free_port
from tests.service import started

ACCOUNT, KEY = "sunray", base64.b64encode(b"sunray").decode()


@contextmanager
def azurite(folder, monkeypatch):
    """Gives its port."""
    if not (program := shutil.which("azurite-blob")):
        pytest.skip("there is no Azurite (`azurite-blob`) on PATH")
    monkeypatch.setenv("AZURITE_ACCOUNTS", f"{ACCOUNT}:{KEY}")
    port = free_port()
    options = "--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "--silent"
    command = [program, "--blobHost", "127.0.0.1", "--blobPort", str(port), *options]
    with started(command, folder, "successfully listens"):
        yield port


def connection(port, container=None, permission="racwdl"):
    """A connection string: with the account's key, or with a signature for one container only."""
    secret = f"AccountName={ACCOUNT};AccountKey={KEY}"
    if container:
        expiry = datetime.now(UTC) + timedelta(hours=1)
        token = generate_container_sas(ACCOUNT, container, KEY, permission=permission, expiry=expiry)
        secret = f"SharedAccessSignature={token}"
    return f"BlobEndpoint=http://127.0.0.1:{port}/{ACCOUNT};{secret}"


def new_container(port):
    BlobServiceClient.from_connection_string(connection(port)).create_container(name := uuid.uuid4().hex)
    return name


@contextmanager
def losing_one_answer(port, request):
    """Passes all on to `port`, but hangs up in place of the first answer to a `request` like this pattern.

    Gives its own port, and an event that is set once it has.
    """
    lost = threading.Event()

    class Line(socketserver.BaseRequestHandler):
        is_doomed = False

        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as store, suppress(OSError):
                threading.Thread(target=self.pass_requests, args=[store], daemon=True).start()
                while answer := store.recv(2**16):
                    if self.is_doomed and b"HTTP/1.1 2" in answer:
                        lost.set()
                        break
                    self.request.sendall(answer)
                self.request.shutdown(socket.SHUT_RDWR)

        def pass_requests(self, store):
            with suppress(OSError):
                while data := self.request.recv(2**16):
                    self.is_doomed |= bool(re.match(request, data)) and not lost.is_set()
                    store.sendall(data)
                store.shutdown(socket.SHUT_RDWR)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Line) as server:
        server.daemon_threads, server.block_on_close = True, False
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_address[1], lost
        server.shutdown()
