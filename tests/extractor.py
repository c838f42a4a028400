"""A language model's server that plays back answers."""

import json
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler

from tests.service import http_server


@dataclass(frozen=True)
class Response:
    status: int
    body: dict


def completion(content, finish_reason="stop", **more):
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    return Response(200, {"choices": [choice]} | more)


class Model:
    def __init__(self):
        self.setting = None
        self.play({})

    def play(self, *answers):
        """In turn, and the last for ever. Each is data, a `Response`, or a function from the document to either."""
        self._answers, self.requests, self.headers = list(answers), [], None

    def respond(self, request):
        self.requests.append(request)
        answer = self._answers.pop(0) if len(self._answers) > 1 else self._answers[0]
        answer = answer(request["messages"][1]["content"]) if callable(answer) else answer
        return answer if isinstance(answer, Response) else completion(json.dumps(answer))


@contextmanager
def running():
    """Its `setting` is for the service's `extractor`."""
    model = Model()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            model.headers = self.headers
            response = model.respond(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(response.status)
            self.end_headers()
            self.wfile.write(json.dumps(response.body).encode())

        def log_message(self, *_):
            pass

    with http_server(Handler) as port:
        model.setting = {"url": f"http://127.0.0.1:{port}/v1", "model": "played-back"}
        yield model
