"""Clients that stop halfway, on a service with room for one request."""

import socket
import time
from urllib.parse import urlsplit

import pytest

from tests.playback import div, grey_pdf
from tests.service import wait_until

PDF = grey_pdf(10)
LIMITS = {"max_requests": 1, "stall_timeout_s": 1, "cross_check": False}


@pytest.fixture(
    scope="module", params=[pytest.param("local", marks=pytest.mark.slow), pytest.param("ray", marks=pytest.mark.ray)]
)
def narrow(request):
    if request.param == "ray":
        application = request.getfixturevalue("playing_back")(gpus_per_replica=0, **LIMITS)
        running = request.getfixturevalue("cluster").running(application, "narrow")
    else:
        running = request.getfixturevalue("playing_back_in_process")("narrow", **LIMITS)
    with running as service:
        yield service


def opened(service, query, length):
    url, connection = urlsplit(service.url), socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.settimeout(60)
    connection.connect((url.hostname, url.port))
    connection.sendall(
        f"POST {url.path}/v1/read?{query} HTTP/1.1\r\nHost: x\r\nContent-Length: {length}\r\n\r\n".encode()
    )
    return connection


def test_a_body_that_stops_arriving_loses_its_place(narrow, script):
    with opened(narrow, "", len(PDF)) as connection:
        connection.sendall(PDF[:100])
        assert connection.recv(100).startswith(b"HTTP/1.1 408")
        wait_until(lambda: narrow.post(PDF).status_code == 200, 30)


def test_a_slow_but_steady_body_keeps_its_place(narrow, script):
    with opened(narrow, "", len(PDF)) as connection:
        for start in range(0, len(PDF), step := len(PDF) // 10):
            connection.sendall(PDF[start : start + step])
            time.sleep(0.15)
        assert connection.recv(100).startswith(b"HTTP/1.1 200")


def test_a_client_that_stops_reading_loses_its_place(narrow, script):
    script.reset({20: div(" ".join(f"word{number}" for number in range(6000)))})
    data = grey_pdf(*[20] * 40, size=(72, 72))
    with opened(narrow, "format=ndjson", len(data)) as connection:
        connection.sendall(data)
        assert connection.recv(100).startswith(b"HTTP/1.1 200")
        wait_until(lambda: narrow.post(PDF).status_code == 200, 90)
