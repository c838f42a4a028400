"""Answers, in a driver's place, what vLLM's CUDA build asks about its card. No kernel can run on it."""

import os
import sys
from types import ModuleType, SimpleNamespace
from unittest.mock import MagicMock

# These link to the driver's library.
_KERNELS = (
    "_C_stable_libtorch",
    "_moe_C_stable_libtorch",
    "_qutlass_C",
    "vllm_flash_attn._vllm_fa2_C",
    "vllm_flash_attn._vllm_fa3_C",
)


def plug_in(spec):
    """Once in a process, and before anything has imported vLLM."""
    sys.modules.update({f"vllm.{name}": ModuleType(name) for name in _KERNELS})
    _tell_nvml(spec)
    _tell_torch(spec)

    from vllm import platforms

    platforms._current_platform = None  # It looked for a card while it was being imported.
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # Otherwise vLLM gives up Triton, and with it its newer model runner.
    _answer(platforms.current_platform, {"is_pin_memory_available": False})
    _tell_triton(spec)

    from vllm.model_executor.models import registry

    registry._run_in_subprocess = lambda function: function()  # Another process would find no card.


def _tell_nvml(spec):
    from vllm.third_party import pynvml

    answers = {
        "nvmlInit": None,
        "nvmlShutdown": None,
        "nvmlDeviceGetCount": 1,
        "nvmlDeviceGetHandleByIndex": 0,
        "nvmlDeviceGetName": spec.name,
        "nvmlDeviceGetCudaComputeCapability": spec.capability,
        "nvmlDeviceGetMemoryInfo": SimpleNamespace(total=spec.memory_mib * 2**20),
    }
    _answer(pynvml, answers)


def _tell_torch(spec):
    import torch

    answers = {
        "_device_count_nvml": 1,
        "get_device_name": spec.name,
        "get_device_capability": spec.capability,
        "get_device_properties": SimpleNamespace(multi_processor_count=spec.multiprocessors),
    }
    _answer(torch.cuda, answers)
    _answer(torch.accelerator, {"current_device_index": 0})
    _answer(torch.ops._C, {f"cutlass_scaled_mm_supports_{kind}": False for kind in ("fp8", "block_fp8", "fp4")})


def _tell_triton(spec):
    from triton.backends.compiler import GPUTarget
    from triton.runtime import driver

    major, minor = spec.capability
    driver.set_active(MagicMock(get_current_target=lambda: GPUTarget("cuda", 10 * major + minor, 32)))


def _answer(owner, answers):
    for function, answer in answers.items():
        setattr(owner, function, lambda *_, answer=answer, **__: answer)
