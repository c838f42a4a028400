"""To add a model, write its file and list it here."""

from deployments.inference.models.granite import GRANITE_DOCLING
from deployments.inference.models.surya import SURYA

MODELS = {model.id: model for model in (SURYA, GRANITE_DOCLING)}
