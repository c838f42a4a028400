"""The application's `args` in a Serve config. What depends on the model is checked by `inference.models.model_of`."""

import math
from typing import Annotated, Any, ClassVar, Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, HttpUrl, PositiveInt, field_validator, model_validator

from deployments.options import Drafts, Options, TextLayer

DEFAULT_MODEL = "datalab-to/surya-ocr-2"
DEFAULT_KEY = "default"  # The name of SUNRAY_API_KEY, and of whoever calls with no key.
MAX_IMAGE_PIXELS = 300_000_000  # A phone's camera makes up to 200 million.

_TAKEN_BY_DRAFTS = ("speculative_config", "scheduler_cls", "async_scheduling")


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class _Server(_Section):
    """One that speaks OpenAI's API."""

    key_variable: ClassVar[str]

    url: HttpUrl
    timeout_s: float = Field(default=300, gt=0)
    retries: int = Field(default=3, ge=0)

    @field_validator("url")
    @classmethod
    def _no_secret(cls, url: HttpUrl) -> HttpUrl:
        if url.username or url.password:
            raise ValueError(f"must hold no password; put a key in {cls.key_variable}")
        return url

    @property
    def api_url(self) -> str:
        return f"{self.url}v1" if self.url.path == "/" else str(self.url)


class Remote(_Server):
    key_variable = "SUNRAY_REMOTE_API_KEY"

    model: str | None = None
    concurrency: int = Field(default=32, ge=1)


class Extractor(_Server):
    key_variable = "SUNRAY_EXTRACTOR_API_KEY"

    model: str = Field(min_length=1)
    max_characters: int = Field(default=24_000, ge=200)  # With the schema and the answer, this fits 16,000 tokens.
    parameters: dict[str, Any] = {}


class Autoscaling(_Section):
    """The fields of Serve's `autoscaling_config`. None leaves Serve's own default."""

    min_replicas: int = Field(default=1, ge=0)
    max_replicas: int = Field(ge=1)
    initial_replicas: int | None = None
    target_ongoing_requests: float | None = Field(default=None, gt=0)
    upscale_delay_s: float = Field(default=10, ge=0)
    downscale_delay_s: float = Field(default=600, ge=0)
    downscale_to_zero_delay_s: float | None = Field(default=None, ge=0)
    look_back_period_s: float | None = Field(default=None, gt=0)
    metrics_interval_s: float | None = Field(default=None, gt=0)


Replicas = PositiveInt | Autoscaling


class Key(_Section):
    """A named key's limits. None leaves only the service's own."""

    max_requests: int | None = Field(default=None, ge=1)
    max_jobs: int | None = Field(default=None, ge=1)


KeyName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,63}$")]  # It becomes part of a variable's name.


class Batching(_Section):
    """The settings that `user_config` changes on a running replica."""

    max_batch_size: int = Field(default=8, ge=1)
    batch_wait_timeout_s: float = Field(default=0.01, ge=0)


class Settings(Batching):
    engine: Literal["auto", "vllm", "remote", "embedded"] = "auto"
    model: str = DEFAULT_MODEL
    vllm: dict[str, Any] = {}
    remote: Remote | None = None
    extractor: Extractor | None = None

    dpi: int | None = Field(default=None, ge=36, le=600)
    text_layer: TextLayer | None = None
    auto_rotate: bool = True
    drafts: Drafts = "off"
    max_draft_tokens: int | None = Field(default=None, ge=1, le=128)
    scheduler: Literal["vllm", "sunray"] = "vllm"
    self_test: Literal["warn", "fail", "off"] = "fail"
    cross_check: bool = True

    gpus_per_replica: float | None = Field(default=None, ge=0)
    accelerator_type: str | None = None
    cpu_node_resource: str | None = None
    replicas: Replicas | None = None
    rasterizers: Replicas | None = None
    embedded_replicas: Replicas | None = None
    ingresses: Replicas = 1
    pages_in_flight: int | None = Field(default=None, ge=1)

    max_upload_mb: float = Field(default=1024, gt=0)
    max_pages: int = Field(default=10_000, ge=1)
    max_image_pixels: int = Field(default=MAX_IMAGE_PIXELS, ge=1)
    max_requests: int = Field(default=512, ge=1)
    max_request_memory_mb: float | None = Field(default=None, gt=0, le=10**10)
    max_pdf_writers: int = Field(default=2, ge=1)
    stall_timeout_s: float = Field(default=60, gt=0)
    sandbox_libreoffice: bool = True
    page_timeout_s: float = Field(default=900, gt=0)

    store: str | None = None
    store_expiry_s: float = Field(default=24 * 3600, gt=0, le=10**10)
    max_jobs: int = Field(default=1000, ge=1)
    max_store_mb: float | None = Field(default=None, gt=0, le=10**10)

    keys: dict[KeyName, Key] = {}
    list_without_key: bool = False
    allowed_hosts: list[str] = []
    download_timeout_s: float = Field(default=60, gt=0)
    cors_origins: list[str] = []
    legacy_file_field: str = "file"

    @model_validator(mode="after")
    def _sections_fit_engine(self) -> Self:
        if (self.engine == "remote") != bool(self.remote):
            raise ValueError("`engine: remote` and `remote: {url: ...}` go together")
        if self.remote and self.vllm:
            raise ValueError("`vllm` has no effect on a remote server")
        if self.scheduler == "sunray" and (self.engine in ("remote", "embedded") or "scheduler_cls" in self.vllm):
            raise ValueError("`scheduler: sunray` needs `engine: vllm`, and takes the place of `scheduler_cls`")
        return self

    @model_validator(mode="after")
    def _gpus_fit_vllm(self) -> Self:
        is_whole_or_under_one = self.gpus <= 1 or self.gpus % 1 == 0
        if self.gpus and not (is_whole_or_under_one and math.ceil(self.gpus) == self.parallel_size):
            raise ValueError("`gpus_per_replica` must be `tensor_parallel_size` × `pipeline_parallel_size`, or under 1")
        if 0 < self.gpus < self.vllm.get("gpu_memory_utilization", 0):
            raise ValueError("`gpu_memory_utilization` is a share of the whole card, so at most `gpus_per_replica`")
        return self

    @model_validator(mode="after")
    def _drafts_fit_engine(self) -> Self:
        if self.drafts == "off":
            return self
        if self.engine in ("remote", "embedded"):
            raise ValueError("`drafts` needs `engine: vllm`")
        if taken := [name for name in _TAKEN_BY_DRAFTS if self.vllm.get(name)]:
            raise ValueError(f"`drafts` takes the place of `vllm: {{{taken[0]}: ...}}`")
        return self

    @field_validator("drafts", "self_test", mode="before")
    @classmethod
    def _bare_off(cls, choice: Any) -> Any:
        return "off" if choice is False else choice  # YAML reads an unquoted `off` as false.

    @field_validator("keys", mode="before")
    @classmethod
    def _bare_names(cls, keys: Any) -> Any:
        """YAML gives null for a name with no limits under it."""
        if not isinstance(keys, dict):
            return keys
        if DEFAULT_KEY in keys:
            raise ValueError(f"{DEFAULT_KEY!r} is the name of the key in SUNRAY_API_KEY")
        return {name: {} if limits is None else limits for name, limits in keys.items()}

    @field_validator("allowed_hosts")
    @classmethod
    def _bare_hosts(cls, hosts: list[str]) -> list[str]:
        if wrong := [host for host in hosts if "/" in host or "*" in host]:
            raise ValueError(f"takes host or host:port, not {wrong[0]!r}")
        return [host.strip().lower() for host in hosts]

    @field_validator("store")
    @classmethod
    def _no_secret(cls, store: str | None) -> str | None:
        if store and urlsplit(store).password:
            raise ValueError("must hold no password; fsspec takes credentials from the environment")
        return store

    @field_validator("vllm", mode="before")
    @classmethod
    def _empty_section(cls, section: Any) -> Any:
        return {} if section is None else section  # YAML gives null if all its lines are commented out.

    def with_defaults(self, options: Options) -> Options:
        """Fills in this service's defaults for whatever the caller did not choose."""
        text_layer = self.text_layer or ("auto" if self.engine == "embedded" else "never")
        defaults = {"dpi": self.dpi, "text_layer": text_layer, "auto_rotate": self.auto_rotate}
        return options.model_copy(update=defaults | options.model_dump(exclude_none=True))

    def limits_of(self, key: str) -> Key:
        return self.keys.get(key, Key())

    @property
    def max_upload_bytes(self) -> int:
        return int(self.max_upload_mb * 2**20)

    @property
    def names_a_model(self) -> bool:
        return "model" in self.model_fields_set or "model" in self.vllm

    @property
    def gpus(self) -> float:
        """For each replica of Inference."""
        if self.engine in ("remote", "embedded"):
            return 0
        return self.parallel_size if self.gpus_per_replica is None else self.gpus_per_replica

    @property
    def parallel_size(self) -> int:
        """The cards that one replica spreads its model over."""
        return int(self.vllm.get("tensor_parallel_size", 1)) * int(self.vllm.get("pipeline_parallel_size", 1))

    @property
    def weights(self) -> str:
        """A name on the model hub, or a folder."""
        return str(self.vllm.get("model", self.model))

    @property
    def served_name(self) -> str:
        """What results call the model: the weights that were really loaded, unless they were given a name."""
        if self.remote:
            return self.remote.model or self.model
        name = self.vllm.get("served_model_name") or self.weights
        return str(name[0] if isinstance(name, list) else name)
