"""The document stage alone, on ten times the pages."""

import time
import tracemalloc
from collections.abc import Iterator

from bench import documents
from bench.compare.contenders import Comparison
from deployments.core.page_result import make_block
from deployments.document.assembly import assemble
from deployments.export import FORMATS
from deployments.options import Options
from deployments.results import Label, Page

_FEW, _MANY = 500, 5000


def _pages(count: int) -> list[Page]:
    """Each has a running head and a numbered heading. A paragraph or a table runs on from each to the next."""
    prose = " ".join(documents.texts(documents.born_digital(1))[0].split()[2:120])
    table = "<table><tr><th>Port<th>Tons" + "<tr><td>Dover<td>90" * 10
    pages = []
    for number in range(1, count + 1):
        cut: list[tuple[Label, str]] = [("Text", f"<p>{prose.lower()} and"), ("Table", table)]
        body: list[tuple[Label, str]] = [
            ("SectionHeader", f"<h2>{number // 90 + 1}.{number % 90} Ships"),
            ("Text", f"<p>{prose}."),
        ]
        parts = [cut[number % 2], *body, cut[(number + 1) % 2]]
        blocks = [
            make_block(label, (100, 150 + 190 * n, 700, 320 + 190 * n), html, 1)
            for n, (label, html) in enumerate(parts)
        ]
        head = make_block("PageHeader", (100, 30, 700, 50), f"<p>Harbour Trust {number}", 1)
        pages.append(Page(number=number, width=800, height=1000, model="none", blocks=(head, *blocks)))
    return pages


def _cpu_seconds(pages: list[Page]) -> float:
    started = time.process_time()
    document = assemble(pages, Options(), model="none", page_count=len(pages))
    for name in ("markdown", "chunks"):
        FORMATS[name].write(document, None)
    return time.process_time() - started


def _peak_mb(pages: list[Page]) -> float:
    tracemalloc.start()
    _cpu_seconds(pages)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 2**20


def compare(rounds: int) -> Iterator[Comparison]:
    note = f"{_MANY} and {_FEW} made-up pages"
    many, few = ([_cpu_seconds(_pages(count)) for _ in range(rounds)] for count in (_MANY, _FEW))
    yield Comparison("document_time_10x", many, few, "CPU s", note)
    yield Comparison("document_memory_10x", [_peak_mb(_pages(_MANY))], [_peak_mb(_pages(_FEW))], "MB", note)
