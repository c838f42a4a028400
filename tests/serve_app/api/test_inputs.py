import gzip
import tracemalloc
from http.server import BaseHTTPRequestHandler

import openai
import pytest

from tests.service import chat, http_server, image

BOMB = gzip.compress(bytes(2**26))


class Bomb(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        self.wfile.write(BOMB)


def test_a_download_is_not_inflated_past_the_limit(playing_back_in_process):
    settings = {"allowed_hosts": ["127.0.0.1"], "max_upload_mb": 1}
    with http_server(Bomb) as port, playing_back_in_process("inflating", **settings) as service:
        for is_measured in (False, True):  # The first request imports much.
            if is_measured:
                tracemalloc.start()
            with pytest.raises(openai.APIStatusError, match="max_upload_mb"):
                chat(service, "sunray", image(f"http://127.0.0.1:{port}/"))
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert peak < 2**24
