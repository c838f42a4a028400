import psutil

from tests import samples
from tests.cluster.conftest import config
from tests.service import outcome, wait_until


def test_a_config_s_runtime_env_reaches_every_replica(cluster, script):
    variables = {"SUNRAY_API_KEY": "from the config", "MALLOC_TRIM_THRESHOLD_": "4096"}
    chosen = config(replicas=1, ingresses={"max_replicas": 2})
    chosen["applications"][0]["runtime_env"] = {"env_vars": variables}
    with cluster.deploying(chosen) as service:
        assert outcome().status == "RUNNING"
        wait_until(lambda: service.health() == 200)
        assert service.post(samples.INVOICE.read_bytes()).status_code == 401
        for deployment in ("Ingress", "Rasterizer", "Inference"):
            [replica] = service.replicas(deployment)
            assert psutil.Process(replica["pid"]).environ().items() >= variables.items()
