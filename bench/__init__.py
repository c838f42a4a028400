"""Measuring and tuning the service: `python -m bench --help`."""

import os

# Ray reads these when it is imported. The second keeps it on 127.0.0.1, on Linux too.
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
os.environ["RAY_worker_niceness"] = "0"  # noqa: SIM112
os.environ["VLLM_HOST_IP"] = "127.0.0.1"
os.environ["VLLM_NO_USAGE_STATS"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
