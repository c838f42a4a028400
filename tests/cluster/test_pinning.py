import pytest
import ray


def test_each_replica_sees_only_its_own_gpu_and_the_rest_stay_off_the_gpu_nodes(serving, script):
    with serving() as service:
        assert sorted(script.seen("gpus")) == ["0", "1", "2", "3"]
        [head] = [node["NodeID"] for node in ray.nodes() if node["Alive"] and "GPU" not in node["Resources"]]
        assert {replica["node_id"] for name in ("Rasterizer", "Ingress") for replica in service.replicas(name)} == {
            head
        }


def test_halves_share_a_card_of_the_named_type_and_halve_vllm_s_memory(serving, script):
    with serving(gpus_per_replica=0.5, replicas=4, accelerator_type="H100"):
        assert sorted(script.seen("gpus")) == ["2", "2", "3", "3"]
        assert {arguments["gpu_memory_utilization"] for arguments in script.seen("vllm")} == {0.425}


@pytest.mark.parametrize("kind", ["tensor_parallel_size", "pipeline_parallel_size"])
def test_a_parallel_replica_gets_its_gpus_together(serving, script, kind):
    with serving(vllm={kind: 2}):
        assert sorted(sorted(devices.split(",")) for devices in script.seen("gpus")) == [["0", "1"], ["2", "3"]]
