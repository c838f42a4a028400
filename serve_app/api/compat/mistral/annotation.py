"""Mistral's `document_annotation_format`, as a question for the extractor."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from deployments.errors import Refusal
from serve_app.extract.extraction import extractor_of
from serve_app.extract.model import Question
from serve_app.extract.schema import Schema
from serve_app.pipeline.pipeline import Pipeline


class NamedSchema(BaseModel):
    definition: dict[str, Any] = Field(alias="schema")
    description: str | None = None


class ResponseFormat(BaseModel):
    type: Literal["json_schema"] = "json_schema"
    json_schema: NamedSchema


class AnnotationOptions(BaseModel):
    bbox_annotation_format: object = Field(default=None, description="Refused.")
    document_annotation_format: ResponseFormat | None = Field(default=None, description="Needs an `extractor`.")
    document_annotation_prompt: str | None = None

    async def question(self, pipeline: Pipeline) -> Question | None:
        if self.bbox_annotation_format:
            raise Refusal("unsupported_option", "Sunray makes no annotations of figures (`bbox_annotation_format`).")
        if not self.document_annotation_format:
            return None
        extractor_of(pipeline)
        named = self.document_annotation_format.json_schema
        instructions = "\n\n".join(filter(None, [named.description, self.document_annotation_prompt]))
        return Question(await Schema.checked(named.definition), instructions)
