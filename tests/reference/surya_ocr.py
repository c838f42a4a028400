"""Runs in surya-ocr's own environment: reads cases on standard input, and prints what surya-ocr makes of them.

Everything is surya-ocr's own code down to the OpenAI client, which plays back the cases' answers.
"""

import base64
import io
import json
import sys
from types import SimpleNamespace

from PIL import Image
from surya.inference.backends.openai_client import chat_completions_batch
from surya.inference.util import scale_to_fit
from surya.input.load import load_pdf
from surya.layout import LayoutPredictor
from surya.recognition import RecognitionPredictor
from surya.settings import settings
from surya.table_rec import TableRecPredictor


class Server:
    def __init__(self, answers):
        self.answers, self.requests = answers, []
        self.chat = SimpleNamespace(completions=self)

    def generate(self, batch):
        return chat_completions_batch(batch, client=self, model_name="surya", max_workers=1)

    def create(self, messages, max_tokens, temperature, response_format=None, **_):
        [(image, text)] = [message["content"] for message in messages]
        size = Image.open(io.BytesIO(base64.b64decode(image["image_url"]["url"].split(",")[1]))).size
        schema = response_format and response_format["json_schema"]["schema"]
        self.requests.append([text["text"], size, max_tokens, temperature, schema])
        message = SimpleNamespace(content=self.answers[text["text"]])
        return SimpleNamespace(choices=[SimpleNamespace(message=message)], usage=None)


def read(pdf, mode, answers, table_crop=None):
    server = Server(answers)
    images, _ = load_pdf(pdf, dpi=settings.IMAGE_DPI_HIGHRES)
    if table_crop:
        [table] = TableRecPredictor(server)([images[0].crop(table_crop)])
        return {"requests": server.requests, "cells": [[c.row_id, c.col_id, c.bbox] for c in table.cells]}
    [page] = RecognitionPredictor(server)(images, LayoutPredictor(server)(images) if mode == "block" else None)
    blocks = [[block.label, block.bbox, block.html] for block in page.blocks]
    return {"requests": server.requests, "size": images[0].size, "blocks": blocks}


def fit(sizes):
    return [scale_to_fit(Image.new("1", size)).size for size in sizes]


if __name__ == "__main__":
    function, cases = json.load(sys.stdin)
    json.dump([globals()[function](**case) for case in cases], sys.stdout)
