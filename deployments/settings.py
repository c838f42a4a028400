"""The application's `args` in a Serve config."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from deployments.inference.models import MODELS
from deployments.inference.models.surya import SURYA

_VLLM_DEFAULTS = {
    "limit_mm_per_prompt": {"image": 1, "video": 0},
    # Pages seldom come twice, and this cache takes gigabytes in each of a replica's processes.
    "mm_processor_cache_gb": 0,
}


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    engine: Literal["auto", "vllm", "embedded"] = "auto"
    model: str = SURYA.id
    vllm: dict[str, Any] = {}
    dpi: int | None = Field(default=None, ge=36, le=600)
    gpus_per_replica: int = Field(default=1, ge=0)
    replicas: int | None = Field(default=None, ge=1)
    rasterizers: int | None = Field(default=None, ge=1)
    max_batch_size: int = Field(default=8, ge=1)
    batch_wait_timeout_s: float = Field(default=0.01, ge=0)
    pages_in_flight: int | None = Field(default=None, ge=1)

    @field_validator("model")
    @classmethod
    def _known_model(cls, model: str) -> str:
        if model not in MODELS:
            raise ValueError(f"must be one of {', '.join(MODELS)}; for other weights, set `vllm: {{model: ...}}`")
        return model

    @field_validator("vllm", mode="before")
    @classmethod
    def _empty_section(cls, section: Any) -> Any:
        return {} if section is None else section  # YAML's reading of a key whose lines are all commented out.

    @property
    def names_a_model(self) -> bool:
        return "model" in self.model_fields_set or "model" in self.vllm

    @property
    def vllm_arguments(self) -> dict[str, Any]:
        return {"model": self.model} | _VLLM_DEFAULTS | MODELS[self.model].vllm_arguments | self.vllm

    @property
    def served_name(self) -> str:
        """What results call the model: the weights that were really loaded, unless they were given a name."""
        name = self.vllm.get("served_model_name") or self.vllm_arguments["model"]
        return str(name[0] if isinstance(name, list) else name)
