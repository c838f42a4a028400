"""To add a model, write its file and list it here."""

from deployments.inference.models.deepseek import DEEPSEEK_OCR, DEEPSEEK_OCR_2
from deployments.inference.models.granite import GRANITE_DOCLING
from deployments.inference.models.surya import SURYA
from deployments.inference.models.surya_2_5 import SURYA_2_5

MODELS = {model.id: model for model in (SURYA, SURYA_2_5, DEEPSEEK_OCR, DEEPSEEK_OCR_2, GRANITE_DOCLING)}
