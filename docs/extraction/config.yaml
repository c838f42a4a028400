# Sunray with a language model for extraction. docs/extraction.md shows how to start that.
http_options:
  host: 127.0.0.1
  port: 8000

applications:
  - name: ocr
    import_path: serve_app:build
    args:
      engine: auto
      vllm:
        gpu_memory_utilization: 0.35  # Leaves the rest of the card to the language model.
      extractor:
        url: http://127.0.0.1:8001/v1
        model: Qwen/Qwen3-4B-Instruct-2507
