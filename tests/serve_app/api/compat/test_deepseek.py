import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from deployments.inference.engines.engine import Answer
from deployments.inference.models.deepseek import END, GROUNDED
from tests import answers, samples
from tests.playback import Endless, div, grey_pdf
from tests.service import wait_until

MODEL = "deepseek-ai/DeepSeek-OCR"
PNG = samples.saved(samples.scan(grey_pdf(10)))
TAGGED = answers.deepseek("# Report", (10, 20, 300, 40), "title") + answers.deepseek("", (1, 50, 900, 900), "image")


FREE = "Free OCR."


@pytest.fixture(scope="module")
def deepseek(playing_back_in_process):
    with playing_back_in_process("deepseek", model=MODEL) as service:
        yield service


def post(service, route, data, name="報告.pdf", **form):
    return service.http.post(f"/ocr/{route}", files={"file": (name, data)}, data=form).raise_for_status().json()


def item(result=None, error=None, page_count=None, model=MODEL):
    fields = {"result": result, "error": error, "page_count": page_count, "warnings": [], "model": model}
    return {"success": error is None} | fields


@pytest.mark.parametrize(
    ("form", "asked"),
    [
        ({}, GROUNDED),
        ({"prompt": ""}, GROUNDED),
        ({"prompt": f"<image>\r\n{FREE}"}, FREE),
        ({"prompt": r"<image>\nLocate the stamp."}, "Locate the stamp."),
    ],
)
def test_an_image_gets_the_model_s_own_answer_to_the_prompt(deepseek, script, form, asked):
    script.reset({10: TAGGED + END})
    assert post(deepseek, "image", PNG, **form) == item(TAGGED, page_count=1)
    [seen] = script.seen("asked")
    assert (seen.text, seen.prompt.sampling.skip_special_tokens) == (asked, False)


def test_a_failed_page_of_a_pdf_keeps_its_place(deepseek, script):
    script.reset({10: "one", 20: ValueError("no luck"), 30: "three"})
    assert post(deepseek, "pdf", grey_pdf(10, 20, 30)) == {
        "success": True,
        "results": [item("one", None, 1), item(None, "Page 2 error: no luck", 2), item("three", None, 3)],
        "total_pages": 3,
        "filename": "報告.pdf",
    }


def test_a_file_that_cannot_be_read_is_a_200_that_says_so(deepseek):
    failure = item(error="The file is empty.", model=None)
    assert post(deepseek, "image", b"") == failure
    assert post(deepseek, "pdf", b"") == {
        "success": False,
        "results": [failure],
        "total_pages": 0,
        "filename": "報告.pdf",
    }
    assert deepseek.http.post("/ocr/pdf", data={"prompt": FREE}).status_code == 422


def test_all_the_pages_of_a_batch_are_read_at_the_same_time(deepseek, script):
    script.reset({10: "one", 20: "two", 30: "three"}, held=[10, 20, 30])
    files = [("files", ("a.png", PNG)), ("files", ("b", grey_pdf(20, 30))), ("files", ("c.pdf", b""))]
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(deepseek.http.post, "/ocr/batch", files=files)
        wait_until(lambda: len(script.seen("asked")) == 3)
        script.release()
    pages = {"success": True, "results": [item("two", None, 1), item("three", None, 2)], "total_pages": 2}
    failed = {"success": False, "results": [item(error="The file is empty.", model=None)], "total_pages": 0}
    assert reply.result().json() == {
        "success": True,
        "results": [
            {"filename": "a.png", "result": item("one", None, 1)},
            {"filename": "b", "result": pages | {"filename": "b"}},
            {"filename": "c.pdf", "result": failed | {"filename": "c.pdf"}},
        ],
    }


def test_no_page_of_a_file_sent_as_an_image_is_dropped(deepseek, script):
    script.reset({10: "one", 20: "two"})
    assert post(deepseek, "image", grey_pdf(10, 20)) == item("one\n\ntwo", page_count=2)


@pytest.mark.parametrize(("answer", "words"), [(Answer("half", cut_off=True), "cut off"), (Endless("and on "), "loop")])
def test_a_doubtful_answer_says_so_where_clients_look(deepseek, script, answer, words):
    script.reset({10: answer})
    reply = post(deepseek, "image", PNG)
    assert words in reply["warnings"][0]
    assert reply["result"].startswith("> Warning on page 1")


def test_the_tags_that_clients_eval_hold_numbers_only(deepseek, surya, script):
    hostile = "<|ref|>image<|/ref|><|det|>[[print(1), 2, 3, 4]]<|/det|>"
    script.reset({10: TAGGED + hostile, 20: div(f"<pre>{hostile}</pre>")})
    evaluated = r"<\|det\|>(.*?)<\|/det\|>"
    assert re.findall(evaluated, post(deepseek, "image", PNG)["result"]) == [
        "[[10, 20, 300, 40]]",
        "[[1, 50, 900, 900]]",
    ]
    assert re.findall(evaluated, post(surya, "image", grey_pdf(20))["result"]) == []


def test_deepseek_also_gives_blocks(deepseek, script):
    script.reset({10: TAGGED})
    [page] = deepseek.pages(PNG)
    assert (page["markdown"], [block["label"] for block in page["blocks"]]) == (
        "# Report",
        ["SectionHeader", "Picture"],
    )


def test_a_model_with_no_table_prompt_gets_its_geometry_from_the_embedded_reader(deepseek, script):
    script.reset({255: answers.deepseek("<table><tr><td>Item</td></tr></table>", (125, 300, 680, 440), "table")})
    blocks = deepseek.pages(samples.INVOICE.read_bytes(), table_geometry=True)[0]["blocks"]
    [table] = (block for block in blocks if block["label"] == "Table")
    assert (table["text"], len(table["table"]["rows"]), len(table["table"]["columns"])) == ("Item", 4, 3)


@pytest.mark.parametrize("prompt", [GROUNDED, FREE])
def test_with_another_model_deepseek_s_prompts_give_markdown(surya, script, prompt):
    script.reset({10: div("<h1>Report</h1>")})
    assert post(surya, "image", PNG, prompt=f"<image>\n{prompt}")["result"] == "# Report"


def test_any_other_prompt_goes_to_the_model_if_there_is_one(surya, embedded, script):
    script.reset({(10, "Describe it."): "Stripes."})
    assert post(surya, "image", PNG, prompt="Describe it.")["result"] == "Stripes."
    assert "takes no prompt" in post(embedded, "image", PNG, prompt="Describe it.")["error"]


def test_the_root_answers_programs_and_gives_browsers_the_web_page(deepseek):
    assert deepseek.http.get("/").json() == {"message": "Sunray is running", "status": "healthy"}
    assert "Choose files" in deepseek.http.get("/", headers={"Accept": "text/html"}, follow_redirects=True).text
