"""A file's pages from `/v1/read`. After a break, only those that are still missing are asked for."""

from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager
from itertools import groupby
from urllib.parse import unquote

import httpx

from deployments.options import Options
from deployments.results import Page
from serve_app.client.http import Broken, Http, lines

Post = Callable[[Options], AbstractContextManager[httpx.Response]]


class PageStream:
    """Iterate over it once. Its attributes are set when the first page has come."""

    model: str
    page_count: int  # In the file.
    sha256: str | None  # Of the file. The first two releases do not give it.
    pages_total: int  # That were asked for.

    def __init__(self, http: Http, post: Post, options: Options) -> None:
        self._http, self._post, self._options = http, post, options
        self._missing: list[int] | None = None  # The last first.
        self._answer: Generator[Page] | None = None

    def __iter__(self) -> Iterator[Page]:
        try:
            while page := self._http.retrying(self._next_page):
                yield page
        finally:
            if self._answer:
                self._answer.close()

    def _next_page(self) -> Page | None:
        answer, self._answer = self._answer or self._ask(), None
        page = next(answer, None)
        self._answer = answer  # Not if it has failed.
        return page

    def _ask(self) -> Generator[Page]:
        if self._missing == []:
            return
        rest = {"pages": _ranges(self._missing[::-1])} if self._missing else {}
        with self._post(self._options.model_copy(update=rest)) as response:
            if self._missing is None:
                self.model, self.page_count = (
                    unquote(response.headers["x-model"]),
                    int(response.headers["x-page-count"]),
                )
                self.sha256 = response.headers.get("x-sha256")
                self._missing = self._options.page_numbers(self.page_count, self.page_count)[::-1]
                self.pages_total = len(self._missing)
            for line in lines(response):
                page = Page.model_validate_json(line)
                self._missing.pop()
                yield page
        if self._missing:
            raise Broken("The answer ended early.")


def _ranges(numbers: list[int]) -> str:
    runs = ([number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return ",".join(f"{run[0]}-{run[-1]}" for run in runs)
