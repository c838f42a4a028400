from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from deployments.markup.sanitize import sanitized

_GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(dollarmath_plugin)


def rendered(markdown):
    """Markdown as an independent renderer shows it."""
    return BeautifulSoup(_GITHUB.render(markdown), "html.parser")


def parse(html):
    return BeautifulSoup(html + "\n", "html.parser")  # It warns of a bare string that resembles a URL.


def sanitize(html):
    return sanitized(html).html().strip()
