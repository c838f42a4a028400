import pickle
from contextlib import nullcontext

import pytest

from deployments.options import Options
from serve_app.batch.fleet import reader_of
from serve_app.batch.order import Order
from serve_app.batch.plan import waiting
from serve_app.batch.reading import FileReader
from serve_app.cli import batch_run
from serve_app.pipeline.pipeline import Pipeline
from tests import in_process, s3


@pytest.fixture
def bucket(s3_environment, monkeypatch):
    for name, value in s3_environment.items():
        monkeypatch.setenv(name, value)
    return s3.new_bucket()


@pytest.fixture
def batch(script, monkeypatch):
    """The command with played-back answers, and with a loop in this process in place of Ray. Gives its exit status."""

    def read_here(run, order, settings, choose_engine, report):
        make_engine = script.make_engine()
        settings = settings.model_copy(update={"engine": "vllm"})

        async def start():
            workers = in_process.LocalWorkers(settings, make_engine)
            return FileReader(Pipeline(settings, reader_of(settings, make_engine), workers, 4), order)

        def outcomes(reader):
            for number, entry in waiting(run.plan.file, run.plan.left, ahead=1):
                outcome = in_process.start(reader.read(pickle.loads(entry))).result()
                assert run.plan.finish(number)
                assert not run.plan.finish(number)
                yield outcome

        with report.progress(run.plan.left):
            run.write(outcomes(in_process.start(start()).result()), report.add)

    def run(source, out, format="parquet", retry_failed=False, config=None, **options):
        order = Order(str(out), format, Options(**options))
        return batch_run.read_archive(str(source), order, config, None, retry_failed)

    monkeypatch.setattr(batch_run, "batch_ray", lambda *_: nullcontext())
    monkeypatch.setattr(batch_run, "read_on_ray", read_here)
    return run


@pytest.fixture(params=["local", pytest.param("s3", marks=pytest.mark.slow)])
def place(request, tmp_path):
    return request.getfixturevalue("bucket") if request.param == "s3" else str(tmp_path)
