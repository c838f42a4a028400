from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from bench import documents, servers
from bench.compare import real_digital


@pytest.mark.slow
def test_a_folder_of_pdfs_gives_a_row_for_each_peer(embedded, monkeypatch, tmp_path):
    """The tests' service runs in this process, so nothing is paused and no speed is measured."""

    def one_after_another(contenders, rounds):
        return {name: [contender.work() or 1.0] for name, contender in contenders.items()}

    monkeypatch.setattr(servers, "sunray", lambda config: nullcontext(SimpleNamespace(url=embedded.url, process=None)))
    monkeypatch.setattr(real_digital, "interleave", one_after_another)
    monkeypatch.setattr(real_digital, "_CORES", 1)
    (tmp_path / "strip.pdf").write_bytes(documents.strip())
    assert [(row.name, row.note) for row in real_digital.compare(1, [tmp_path])] == [
        ("real_digital_vs_pymupdf4llm", "1 pages; 8 and 8 of their 8 words"),
        ("real_digital_vs_liteparse", "1 pages; 8 and 8 of their 8 words"),
    ]
