"""The work, from a file to an exported document. docs/architecture.md says what each folder does and may import."""

import os

# Each of these libraries reports usage to its maker unless told otherwise before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("VLLM_NO_USAGE_STATS", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
