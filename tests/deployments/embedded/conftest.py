import pytest

from deployments.embedded.ocr.tesseract import Tesseract


@pytest.fixture(scope="module", params=["never", "auto"], ids=["scan", "text layer"])
def markdown(embedded, request):
    """A file's Markdown, once from its pixels and once from its own text."""
    return lambda data, **query: "\n\n".join(
        p["markdown"] for p in embedded.pages(data, text_layer=request.param, **query)
    )


@pytest.fixture
def needs_tesseract():
    def check(language):
        if language not in Tesseract().installed:
            pytest.skip(f"Tesseract's data for {language} is not installed")

    return check
