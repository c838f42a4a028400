from importlib.metadata import version

VERSION = version("sunray-ocr")
