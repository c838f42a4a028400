"""Runs in surya-ocr's own environment: reads PDFs with its client, and prints each one's pages and seconds."""

import json
import sys
import time

from surya.inference import SuryaInferenceManager
from surya.input.load import load_pdf
from surya.recognition import RecognitionPredictor
from surya.settings import settings

if __name__ == "__main__":
    recognize, readings = RecognitionPredictor(SuryaInferenceManager()), []
    for path in sys.argv[1:]:
        started = time.perf_counter()
        images, _ = load_pdf(path, dpi=settings.IMAGE_DPI_HIGHRES)
        pages = [[block.html for block in page.blocks] for page in recognize(images)]
        readings.append({"pages": pages, "seconds": time.perf_counter() - started})
    print(json.dumps(readings))
