"""Runs in surya-ocr's own environment, unpatched, and prints what its predictors make of a PDF's first page."""

import json
import sys

from surya.inference import SuryaInferenceManager
from surya.input.load import load_pdf
from surya.layout import LayoutPredictor
from surya.recognition import RecognitionPredictor
from surya.table_rec import TableRecPredictor

if __name__ == "__main__":
    images, _ = load_pdf(sys.argv[1], dpi=72)
    manager = SuryaInferenceManager()
    layouts = LayoutPredictor(manager)(images)
    results = {
        "layout": layouts,
        "page": RecognitionPredictor(manager)(images),
        "block": RecognitionPredictor(manager)(images, layouts),
        "table": TableRecPredictor(manager)(images),
    }
    json.dump({name: result.model_dump() for name, [result] in results.items()}, sys.stdout)
