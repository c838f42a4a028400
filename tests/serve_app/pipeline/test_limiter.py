import asyncio
import random

from serve_app.pipeline.callers import Caller
from serve_app.pipeline.limiter import PageLimiter


def test_pages_are_shared_among_keys_and_then_among_their_documents():
    limiter, begun = PageLimiter(1), []

    async def read(key, document, pages):
        async def page():
            begun.append(document)
            await asyncio.sleep(0)

        return [each async for each in limiter.in_order([page] * pages, Caller(key))]

    async def run():
        await asyncio.gather(*(read("archive", number, 2) for number in range(1000)), read("desk", "letter", 3))

    asyncio.run(run())
    assert [place for place, document in enumerate(begun) if document == "letter"] == [2, 4, 6]
    assert len(set(begun[:1000])) > 990


def test_no_place_is_lost_or_gained_however_work_is_cancelled():
    limiter, chance, inside, counts = PageLimiter(3), random.Random(0), set(), []

    async def work(number):
        async with limiter.one(Caller(chance.choice("abc"))):
            inside.add(number)
            counts.append(len(inside))
            try:
                await asyncio.sleep(0)
            finally:
                inside.remove(number)

    async def run():
        tasks = [asyncio.create_task(work(number)) for number in range(300)]
        while waiting := [task for task in tasks if not task.done()]:
            chance.choice(waiting[:8]).cancel()
            await asyncio.sleep(0)
        counts.clear()
        await asyncio.wait_for(asyncio.gather(*map(work, range(10))), 60)

    asyncio.run(run())
    assert max(counts) == 3
