"""A run's steps: check the destination, plan what is missing, and write each row as it comes."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from deployments.settings import Settings
from serve_app.batch.destination import Destination
from serve_app.batch.order import BatchError, Order
from serve_app.batch.plan import Plan
from serve_app.batch.rows import Outcome
from serve_app.batch.shards import Shards
from serve_app.batch.writer import ShardWriter
from serve_app.files.entries import Entry

_LAYOUT = 1  # Of a destination. A release that changes the rows or their names raises it.
_SETTINGS = {"dpi", "text_layer", "auto_rotate", "cross_check"}  # Those that change a result, besides the model.
_MAX_OUTAGE = 50  # Files in a row, through no fault of theirs. Going on would mark the whole archive as failed.


class Run:
    def __init__(self, order: Order, settings: Settings, folder: Path) -> None:
        self._destination = Destination(order.destination)
        self._destination.check()
        self._shards = Shards(self._destination, order.format)
        self._options = {"layout": _LAYOUT, "format": order.format} | order.asked.model_dump()
        self._options |= {
            f"{name} in the config": value for name, value in settings.model_dump(include=_SETTINGS).items()
        }
        self._options["model in the config"] = settings.served_name
        self._check_options()
        self.plan = Plan(folder / "plan.sqlite", self._shards, needs_names=bool(order.export))

    def check_reader(self, reader: str) -> None:
        """With `engine: auto`, the reader is known only once the cluster is."""
        self._options["reader"] = reader
        self._check_options()

    def write(self, outcomes: Iterable[Outcome], show: Callable[[Outcome], None]) -> None:
        self._destination.begin(self._options)
        self.plan.remove_stale_rows()
        outage = 0
        with ShardWriter(self._shards) as writer:
            for outcome in outcomes:
                writer.add(outcome)
                show(outcome)
                outage = outage + 1 if outcome.outage else 0
                if outage == _MAX_OUTAGE:
                    raise BatchError(f"{outage} files in a row {outcome.outage}. Fix that, and use --retry-failed.")

    def _check_options(self) -> None:
        earlier = self._destination.options()
        if "second_reading" not in earlier and earlier.get("auto_rotate in the config") is False:
            del earlier["auto_rotate in the config"]  # Version 0.1 wrote its default, which nobody chose.
        changes = [
            f"{name} was {earlier[name]!r} and is now {value!r}"
            for name, value in self._options.items()
            if earlier.get(name, value) != value
        ]
        if changes:
            raise BatchError(
                f"{self._destination.location} was written with other options: {'; '.join(changes)}. "
                "Use those again, or give -o a new folder."
            )


@contextmanager
def planned(order: Order, settings: Settings, entries: Iterable[Entry], retry_failed: bool = False) -> Iterator[Run]:
    """Needs no Ray, and changes nothing in the destination."""
    with tempfile.TemporaryDirectory(prefix="sunray-batch-") as folder:
        run = Run(order, settings, Path(folder))
        with closing(run.plan):
            run.plan.make(entries, retry_failed)
            yield run
