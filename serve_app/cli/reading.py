"""Reading the files of a plan, many at a time."""

import threading
from functools import partial
from multiprocessing.pool import ThreadPool

from deployments.export.format import Format
from deployments.options import Options
from serve_app.cli.plan import Plan, Task
from serve_app.cli.progress import PageBar, print_note
from serve_app.cli.report import Report
from serve_app.cli.results import print_result, save_result
from serve_app.cli.servers import Config
from serve_app.cli.service import cause_of_failure, expected_model
from serve_app.client import Client
from serve_app.files.kinds import is_skipped


def needs_service(work: Plan, url: str | None, config: Config | None) -> bool:
    """A service takes minutes to start, so a run with nothing to do starts none."""
    if work.tasks or not work.read_by_others(None):
        return bool(work.tasks)
    model = expected_model(url, config)
    if url and not model:
        print_note(f"{url} does not answer, so it is not known whether its model made the results.", "yellow")
        return False
    return bool(work.read_by_others(model))


def read_all(
    client: Client, options: Options, password: str | None, format: Format, at_once: int, report: Report
) -> None:
    work = report.work
    if work.done:
        work.use(client.model())
    folder, bar = work.folder, PageBar(len(work.tasks))
    writing = threading.Lock()  # PyMuPDF is not thread-safe.

    def read(task: Task) -> None:
        path, record = task.source.path, None
        try:
            record = folder.record_of(task.source) if folder else None  # First, in case the file changes.
            document = client.read(path, password=password, progress=partial(bar.show, task), **options.model_dump())
            with writing:
                if record:
                    save_result(work, task, record, document, format, password)
                else:
                    bar.stop()
                    print_result(path, document, format, password)
                report.add(path, document)
        except Exception as error:
            cause = cause_of_failure(error)
            bar.give_up(task)
            if folder and record and task.target and is_skipped(error, task.source.is_required, format.needs_source):
                report.skipped.append((path, cause))
                with writing:
                    folder.note_skipped(task.target, record, cause)
            else:
                report.failures.append((path, cause))

    # Unlike an executor's, this pool's threads do not keep the command from ending at Ctrl-C.
    with bar, ThreadPool(at_once) as pool:
        try:
            for _ in pool.imap_unordered(read, work.tasks):
                pass
        finally:
            writing.acquire()  # The result in hand is finished, and no other is begun.
