"""Whether the model is to be had."""

import asyncio
import importlib.util
from pathlib import Path

from deployments.inference.engines.remote import server_problem
from deployments.settings import Settings
from serve_app.cli.doctor.finding import Finding

_TIMEOUT_S = 10
_WEIGHT_FILES = ("*.safetensors", "*.bin")


def weights(settings: Settings) -> tuple[Finding, int]:
    """Also the bytes that the first start will download."""
    if settings.engine == "embedded":
        return Finding("ok", "weights", "PP-OCR's come with the package."), 0
    if settings.remote:
        if problem := asyncio.run(server_problem(settings, _TIMEOUT_S)):
            return Finding("FAIL", "weights", f"{problem} Start that server first, or fix `remote`."), 0
        return Finding("ok", "weights", f"{settings.remote.api_url} serves them."), 0
    name = settings.weights
    if Path(name).exists() or name.startswith(("/", ".", "~")):
        return _in_folder(Path(name)), 0
    if not importlib.util.find_spec("huggingface_hub"):
        return Finding("warn", "weights", "Not checked until vLLM is installed."), 0
    return _on_hub(name, settings.vllm.get("revision"), settings.vllm.get("download_dir"))


def _in_folder(folder: Path) -> Finding:
    if _holds_weights(folder):
        return Finding("ok", "weights", f"In {folder}.")
    remedy = "Name the whole path of a downloaded model in `vllm: {model: FOLDER}`."
    return Finding("FAIL", "weights", f"{folder} does not hold a config.json and weights that can be read. {remedy}")


def _holds_weights(folder: Path) -> bool:
    return any(folder.glob("config.json")) and any(any(folder.glob(pattern)) for pattern in _WEIGHT_FILES)


def _on_hub(name: str, revision: str | None, cache: str | None) -> tuple[Finding, int]:
    import huggingface_hub as hub

    try:
        config = hub.try_to_load_from_cache(name, "config.json", cache, revision)
        if isinstance(config, str) and _holds_weights(Path(config).parent):
            return Finding("ok", "weights", f"{name} is downloaded."), 0
        hub.get_hf_file_metadata(hub.hf_hub_url(name, "config.json", revision=revision), timeout=_TIMEOUT_S)
        files = hub.model_info(name, revision=revision, files_metadata=True, timeout=_TIMEOUT_S).siblings
    except Exception as error:  # The hub's own, its HTTP client's, and that of offline mode have no common base.
        remedy = (
            "Check the name and the network, and set HF_TOKEN for a gated model. "
            "Or download it elsewhere, and set `vllm: {model: FOLDER}`."
        )
        cause = str(error).strip().partition("\n")[0]
        return Finding("FAIL", "weights", f"{name} cannot be downloaded ({cause}). {remedy}"), 0
    size = sum(file.size or 0 for file in files if file.rfilename.endswith(".safetensors"))
    return Finding("ok", "weights", f"{name} will be downloaded at the first start ({size / 2**30:.1f} GiB)."), size
