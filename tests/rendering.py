from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

_GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(dollarmath_plugin)


def rendered(markdown):
    """Markdown as an independent renderer shows it."""
    return BeautifulSoup(_GITHUB.render(markdown), "html.parser")
