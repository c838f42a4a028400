"""A chat request. Fields that are not named here are ignored, as `vllm serve` ignores those that it lacks."""

import json
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from deployments.core.chat import Message, Prompt, Sampling
from deployments.errors import Refusal


class _Body(BaseModel):
    model_config = ConfigDict(str_max_length=2**31)  # Any bound makes pydantic refuse half of a surrogate pair.

    @model_validator(mode="before")
    @classmethod
    def _null_is_the_default(cls, body: Any) -> Any:
        return {name: value for name, value in body.items() if value is not None} if isinstance(body, dict) else body


class TextPart(_Body):
    type: Literal["text"]
    text: str


class RefusalPart(_Body):
    type: Literal["refusal"]
    text: str = Field(alias="refusal")


class ImageUrl(_Body):
    url: str = Field(description="A data URL, or a URL on one of the service's `allowed_hosts`.")


class ImagePart(_Body):
    type: Literal["image_url"]
    image_url: ImageUrl | str

    @property
    def url(self) -> str:
        return self.image_url if isinstance(self.image_url, str) else self.image_url.url


class FileData(_Body):
    file_data: str = Field(description="A data URL, or base64.")
    filename: str | None = None


class FilePart(_Body):
    type: Literal["file"]
    file: FileData


Part = Annotated[TextPart | RefusalPart | ImagePart | FilePart, Field(discriminator="type")]


class ChatMessage(_Body):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: list[Part] = Field(min_length=1, description="An assistant's or a function's may be null.")

    @model_validator(mode="before")
    @classmethod
    def _may_have_no_content(cls, body: Any) -> Any:
        if isinstance(body, dict) and body.get("role") in ("assistant", "function") and body.get("content") is None:
            return body | {"content": body.get("refusal") or ""}
        return body

    @field_validator("content", mode="before")
    @classmethod
    def _as_parts(cls, content: Any) -> Any:
        return [{"type": "text", "text": content}] if isinstance(content, str) else content


class JsonSchema(_Body):
    schema_: dict[str, Any] = Field(default={"type": "object"}, alias="schema")


class ResponseFormat(_Body):
    type: Literal["text", "json_object", "json_schema"] = "text"
    json_schema: JsonSchema | None = None

    @model_validator(mode="after")
    def _has_its_schema(self) -> "ResponseFormat":
        if self.type == "json_schema" and not self.json_schema:
            raise ValueError("`json_schema` is missing")
        return self

    @property
    def constraint(self) -> str | None:
        if self.type == "json_schema" and self.json_schema:
            return json.dumps(self.json_schema.schema_)
        return '{"type": "object"}' if self.type == "json_object" else None


class StreamOptions(_Body):
    include_usage: bool = False


class ChatRequest(Sampling, _Body):
    model: str = Field(description="`sunray` for the whole pipeline, or the served model's id for the model itself.")
    messages: list[ChatMessage] = Field(min_length=1)
    max_completion_tokens: int | None = Field(default=None, ge=1, le=2**20)
    top_p: float | None = Field(default=None, ge=0, le=1)
    logprobs: bool = False
    top_logprobs: int = Field(default=0, ge=0, le=20)
    response_format: ResponseFormat = ResponseFormat()
    stream: bool = False
    stream_options: StreamOptions = StreamOptions()
    n: Literal[1] = 1

    @model_validator(mode="before")
    @classmethod
    def _refuse_unsupported(cls, body: Any) -> Any:
        for name in ("tools", "functions", "logit_bias", "structured_outputs"):
            if isinstance(body, dict) and body.get(name):
                raise ValueError(f"`{name}` is not supported")
        return body

    @property
    def files(self) -> list[ImagePart | FilePart]:
        parts = (part for message in self.messages for part in message.content)
        return [part for part in parts if isinstance(part, ImagePart | FilePart)]

    def prompt(self) -> Prompt:
        """Without its pixels, which come from the Rasterizer."""
        if any(message.role in ("tool", "function") for message in self.messages):
            raise Refusal("unsupported_option", f"{self.model} calls no tools, and takes no message from one.")
        messages = tuple(Message(message.role, tuple(map(_text, message.content))) for message in self.messages)
        constraint = self.response_format.constraint
        return Prompt(None, messages, self._sampling(), constraint, self.top_logprobs, self.stream)

    def _sampling(self) -> Sampling:
        """vLLM refuses a `top_p` of 0 and an empty `stop`, which OpenAI allows."""
        sampling = {name: getattr(self, name) for name in Sampling.model_fields}
        sampling["max_tokens"] = self.max_completion_tokens or self.max_tokens
        if self.top_p == 0:  # That leaves only the likeliest token.
            sampling |= {"top_p": None, "temperature": 0}
        sampling["stop"] = (tuple(filter(None, self.stop)) if isinstance(self.stop, tuple) else self.stop) or None
        return Sampling(**sampling)


def _text(part: Part) -> str | None:
    return part.text if isinstance(part, TextPart | RefusalPart) else None
