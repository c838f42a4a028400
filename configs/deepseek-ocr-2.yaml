# DeepSeek-OCR-2, a replica for each GPU. Sunray has not yet been run on a GPU or on these weights.
http_options:
  host: 127.0.0.1
  port: 8000

applications:
  - name: ocr
    import_path: serve_app:build
    args:
      engine: vllm
      model: deepseek-ai/DeepSeek-OCR-2
      cors_origins: []  # The DeepSeek-OCR server lets any web page call it, as ["*"] would.
