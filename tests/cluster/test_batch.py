import pytest

from deployments.settings import Settings
from tests.playback import grey_pdf
from tests.serve_app.batch.archives import fill, read_on_this_ray


@pytest.mark.parametrize(("settings", "used"), [({"replicas": 2}, 2), ({"replicas": 3, "gpus_per_replica": 0}, 3)])
def test_a_batch_s_readers_are_spread_over_the_nodes(cluster, script, tmp_path, settings, used):
    source = fill(tmp_path / "in", {f"{grey}.pdf": grey_pdf(grey, grey + 100) for grey in range(20, 44)})
    script.set_seconds(1)
    found = read_on_this_ray(source, tmp_path / "out", Settings(rasterizers=1, **settings), script.make_engine())
    assert {name: [block["text"] for block in row["blocks"]] for name, row in found.items()} == {
        f"{grey}.pdf": [f"grey {grey}", f"grey {grey + 100}"] for grey in range(20, 44)
    }
    assert len(set(script.seen("nodes"))) == used
