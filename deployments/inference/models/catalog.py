"""To add a model, write its file and list it here."""

from deployments.inference.models.deepseek import DEEPSEEK_OCR, DEEPSEEK_OCR_2
from deployments.inference.models.granite import GRANITE_DOCLING
from deployments.inference.models.lighton import LIGHTON_OCR_3, LIGHTON_OCR_3_4B
from deployments.inference.models.model import Model
from deployments.inference.models.surya import SURYA
from deployments.inference.models.surya_2_5 import SURYA_2_5
from deployments.settings import Settings

MODELS = {
    model.id: model
    for model in (SURYA, SURYA_2_5, LIGHTON_OCR_3, LIGHTON_OCR_3_4B, DEEPSEEK_OCR, DEEPSEEK_OCR_2, GRANITE_DOCLING)
}


def model_of(settings: Settings) -> Model:
    """Raises `ValueError` if there is no such model, or if it cannot work with the other settings."""
    if not (model := MODELS.get(settings.model)):
        raise ValueError(f"`model` must be one of {', '.join(MODELS)}; for other weights, set `vllm: {{model: ...}}`")
    if settings.drafts != "off" and not model.write_draft:
        raise ValueError(f"{model.id} takes no `drafts`: only Surya and Granite-Docling do")
    return model
