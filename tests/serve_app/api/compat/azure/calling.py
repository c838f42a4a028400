"""Calling the service through Azure's own SDK, and reading its answers."""

import io

from azure.ai.documentintelligence import DocumentIntelligenceClient
from azure.core.credentials import AzureKeyCredential

READ, LAYOUT = "prebuilt-read", "prebuilt-layout"
MODELS = "/documentintelligence/documentModels"


def sdk(url, key="unused"):
    return DocumentIntelligenceClient(
        url, AzureKeyCredential(key), polling_interval=0.02, retry_total=0, use_env_settings=False
    )


def begin(service, data, model=LAYOUT, key="unused", **options):
    body = io.BytesIO(data) if isinstance(data, bytes) else data
    return sdk(service.url, key).begin_analyze_document(model, body, **options)


def analyze(service, data, model=LAYOUT, **options):
    return begin(service, data, model, **options).result()


def at(result, *spans):
    """For a text in which every code point counts as one."""
    return "".join(result.content[span.offset : span.offset + span.length] for span in spans)


def box(polygon):
    xs, ys = polygon[::2], polygon[1::2]
    return min(xs), min(ys), max(xs), max(ys)


def holds(outer, inner):
    """Whether the middle of one polygon lies in the other."""
    (x0, y0, x1, y1), (left, top, right, bottom) = box(outer), box(inner)
    return x0 <= (left + right) / 2 <= x1 and y0 <= (top + bottom) / 2 <= y1
