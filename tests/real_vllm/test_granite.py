"""Granite-Docling's real weights on a real vLLM, under the shipped config with drafts."""

import pymupdf
import pytest

from tests import samples
from tests.service import outcome, wait_until


@pytest.fixture(scope="module")
def granite(cluster, shipped):
    config, application = shipped("granite-cpu.yaml")
    application["args"]["drafts"] = "text_layer"
    with cluster.deploying(config) as service:
        application = outcome()
        assert application.status == "RUNNING", application.message
        yield service


def test_real_weights_pass_the_self_test(granite):
    assert granite.http.get("/health").json()["self_test"] == "passed"


def test_a_pdf_is_read_over_http(granite):
    document = granite.post(samples.INVOICE.read_bytes()).json()
    [page] = document["pages"]

    assert (document["model"], page["warnings"], page["error"]) == ("ibm-granite/granite-docling-258M", [], None)
    assert [(block["label"], block["text"]) for block in page["blocks"]] == [
        ("SectionHeader", "Invoice 2041"),
        (
            "Text",
            "Thank you for your order of 3 March. The goods left our warehouse on the same day, "
            "and payment is due within 30 days.",
        ),
        ("Table", "Item\tQuantity\tPrice\nSolar panel\t4\t980.00\nInverter\t1\t415.50\nMounting rail\t8\t126.40"),
    ]
    assert "| Inverter | 1 | 415.50 |" in page["markdown"]
    assert all(0.7 < block["confidence"] <= 1 for block in page["blocks"])
    assert len({block["confidence"] for block in page["blocks"]}) == 3
    with pymupdf.open(samples.INVOICE) as pdf:
        [heading] = pdf[0].search_for("Invoice 2041")
    assert page["blocks"][0]["bbox"] == pytest.approx(list(heading * 2), abs=16)


def test_a_pdf_is_read_through_a_handle(granite):
    lines = ["This page is not asked for.", "The ferry leaves the north quay at nine."]
    document = granite.handle.read.remote(samples.pdf(*lines, size=(400, 100)), pages="2").result()
    assert [(page.number, [block.text for block in page.blocks]) for page in document.pages] == [(2, lines[1:])]


def test_the_acceptance_of_drafts_is_exported(cluster, granite):
    granite.pages(samples.pdf("Tickets are sold on board, and children travel free of charge.", size=(500, 100)))

    def tokens():
        return {sample.labels["kind"]: sample.value for sample in cluster.samples()["ray_sunray_tokens_total"]}

    wait_until(lambda: "accepted" in tokens() and cluster.samples()["ray_sunray_draft_acceptance_count"], seconds=40)
    assert tokens()["drafted"] > tokens()["accepted"] > tokens()["generated"] / 3
