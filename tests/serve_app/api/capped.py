"""A service with its default limits, in a process whose memory is capped.

It prints its URL, holds every page until it reads a line, and ends with its input.
"""

import resource
import sys

from deployments.settings import Settings
from tests import in_process
from tests.directors import Director

if __name__ == "__main__":
    director, cap = Director(), int(sys.argv[1])
    resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
    app = in_process.application(Settings(engine="vllm", gpus_per_replica=0), director.make_engine())
    with in_process.running(app) as service:
        director.reset(held=[10])
        print(service.url, flush=True)
        sys.stdin.readline()
        director.release()
        sys.stdin.read()
