import asyncio

import pytest
from ray import serve

from deployments.settings import Settings
from serve_app.pipeline.ray_workers import RayWorkers
from serve_app.pipeline.workers import ReplicaLost


def test_a_page_that_is_lost_with_its_rasterizer_s_node_is_not_passed_on_for_ever(cluster, nodes):
    @serve.deployment
    class Stage:
        def __init__(self):
            self._drawing = asyncio.Event()

        async def render(self, *_):
            self._drawing.set()
            await asyncio.Future()

        async def wait_until_drawing(self):
            await self._drawing.wait()

        def read(self, *_):
            return "read"

    def started(name, resource):
        placed = Stage.options(ray_actor_options={"num_cpus": 0, "resources": {resource: 0.01}})
        return serve.run(placed.bind(), name=name, route_prefix=None)

    async def read(workers):
        async with asyncio.timeout(60), workers.render(None, None, None) as raster:
            await workers.read(raster, None)

    async def lose_the_node(workers):
        reading = asyncio.create_task(read(workers))
        await workers.rasterizer.wait_until_drawing.remote()
        await asyncio.to_thread(nodes.kill, "2,3")
        await reading

    workers = RayWorkers(Settings(), started("draws", "accelerator_type:H100"), started("reads", "sunray_cpu"), None)
    try:
        with pytest.raises(ReplicaLost):
            asyncio.run(lose_the_node(workers))
    finally:
        nodes.add("2,3", "H100")
        serve.delete("draws")
        serve.delete("reads")
