import pytest
from pydantic import ValidationError

from deployments.errors import Refusal
from deployments.inference.models.granite import GRANITE_DOCLING
from deployments.options import Options


@pytest.mark.parametrize(
    ("pages", "numbers"),
    [
        (None, [1, 2, 3, 4, 5]),
        ("1-2,5", [1, 2, 5]),
        ("5, 1 – 2", [1, 2, 5]),
        ("4-", [4, 5]),
        ("1-4,2-3,3", [1, 2, 3, 4]),
        ("4-999999999", [4, 5]),
    ],
)
def test_pages_come_once_each_in_the_order_of_the_file(pages, numbers):
    assert Options(pages=pages).page_numbers(5) == numbers


@pytest.mark.parametrize("pages", ["", "0", "3-1", "1-0", "-2", "1,,2", "one", "1.5", "1-2-3"])
def test_a_malformed_range_is_refused(pages):
    with pytest.raises(ValidationError):
        Options(pages=pages)


@pytest.mark.parametrize("options", [Options(mode="block"), Options(mode="layout")])
def test_a_model_refuses_what_it_cannot_do(options):
    with pytest.raises(Refusal, match="granite-docling"):
        GRANITE_DOCLING.info().check(options)
