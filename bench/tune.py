"""Searching vLLM's and Serve's settings for the most pages a second under a limit on latency."""

import asyncio
import dataclasses
from pathlib import Path
from typing import Any

import optuna
import yaml
from optuna.storages.journal import JournalFileBackend, JournalStorage

from bench import servers
from bench.load import Load
from bench.servers import Config
from deployments.inference.arguments import speculates
from deployments.settings import Settings


def suggest(trial: optuna.Trial, base: Config, gpus: int) -> Config:
    """Parallelism is searched as far as there are GPUs for it."""
    pick = trial.suggest_categorical
    layouts = [f"{t}x{p}" for t in (1, 2, 4, 8) for p in (1, 2, 4) if t * p <= max(gpus, 1)]
    tensor, pipeline = map(int, str(pick("tensor_x_pipeline", layouts)).split("x"))
    speculating = speculates(Settings(**base["applications"][0].get("args") or {}))
    chunked = pick("enable_chunked_prefill", [True, False])
    vllm: dict[str, Any] = {
        "max_num_seqs": trial.suggest_int("max_num_seqs", 4, 256, log=True),
        # Unchunked, a step must hold the longest prompt, so vLLM is left to size it.
        "max_num_batched_tokens": pick("max_num_batched_tokens", [2048, 4096, 8192, 16384, 32768]) if chunked else None,
        "block_size": pick("block_size", [16, 32, 64, 128]),
        # Beside speculation it may corrupt the text, which a search for speed would not notice.
        "enable_prefix_caching": not speculating and pick("enable_prefix_caching", [False, True]),
        "enable_chunked_prefill": chunked,
        "tensor_parallel_size": tensor,
        "pipeline_parallel_size": pipeline,
    }
    args: dict[str, Any] = {
        "max_batch_size": trial.suggest_int("max_batch_size", 1, 32, log=True),
        "batch_wait_timeout_s": trial.suggest_float("batch_wait_timeout_s", 0.001, 0.1, log=True),
    }
    if tensor > 1:
        vllm["disable_custom_all_reduce"] = pick("disable_custom_all_reduce", [False, True])
    if gpus:
        sharing = trial.suggest_int("replicas_a_gpu", 1, 4) if tensor * pipeline == 1 else 1
        args |= {"gpus_per_replica": tensor * pipeline * (1000 // sharing) / 1000, "replicas": None}
    return servers.with_args(base, vllm, **args)


def tune(
    base: Config, load: Load, concurrency: int, p95_s: float, trials: int, gpus: int, folder: Path
) -> list[dict[str, Any]]:
    """Runs until the study in `folder` has so many finished trials, and writes the best as `best.yaml`."""

    def measure(trial: optuna.Trial) -> float:
        config = suggest(trial, base, gpus)
        trial.set_user_attr("config", config)
        try:
            with servers.sunray(config) as server:
                aimed = dataclasses.replace(load, url=server.url)
                asyncio.run(dataclasses.replace(aimed, files=load.files[-1:], requests=1).run())  # Warms it up.
                result = asyncio.run(aimed.run(concurrency))
        except servers.FailedStart as failure:
            (folder / f"trial-{trial.number}.log").write_text(str(failure))
            result = {"pages_s": 0.0, "p95_s": None, "errors": {"failed start": 1}}
        trial.set_user_attr("result", result)
        return _worth(result, p95_s)

    folder.mkdir(parents=True, exist_ok=True)
    storage = JournalStorage(JournalFileBackend(str(folder / "study.log")))
    study = optuna.create_study(storage=storage, study_name="sunray", direction="maximize", load_if_exists=True)
    study.sampler = optuna.samplers.TPESampler(seed=len(study.trials))  # Or a resumed study would repeat itself.
    if not study.trials:
        study.enqueue_trial(_USUAL)
    study.optimize(measure, n_trials=max(0, trials - len(_finished(study))))

    finished = _finished(study)
    best = max(finished, key=lambda trial: _worth(trial.user_attrs["result"], p95_s))
    (folder / "best.yaml").unlink(missing_ok=True)
    if _worth(best.user_attrs["result"], p95_s) > 0:
        (folder / "best.yaml").write_text(yaml.safe_dump(best.user_attrs["config"], sort_keys=False))
    shown = ("pages_s", "p95_s", "errors")
    return [{"trial": t.number} | {name: t.user_attrs["result"][name] for name in shown} | t.params for t in finished]


_USUAL = {
    "tensor_x_pipeline": "1x1",
    "max_num_seqs": 32,
    "max_num_batched_tokens": 8192,
    "enable_prefix_caching": False,
    "enable_chunked_prefill": True,
    "block_size": 128,
    "max_batch_size": 8,
    "batch_wait_timeout_s": 0.01,
    "replicas_a_gpu": 1,
}


def _worth(result: dict[str, Any], p95_s: float) -> float:
    """Positive only within the limit. Beyond it, it still tells the search which way is nearer."""
    if result["errors"]:
        return -1
    return result["pages_s"] if result["p95_s"] <= p95_s else p95_s / result["p95_s"] - 1


def _finished(study: optuna.Study) -> list[optuna.trial.FrozenTrial]:
    return study.get_trials(states=[optuna.trial.TrialState.COMPLETE])
