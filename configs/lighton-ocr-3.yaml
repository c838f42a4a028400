# LightOnOCR-3 (Apache-2.0), a replica for each GPU. Sunray has not yet been run on a GPU or on these weights.
http_options:
  host: 127.0.0.1
  port: 8000

applications:
  - name: ocr
    import_path: serve_app:build
    args:
      engine: vllm
      model: lightonai/LightOnOCR-3-0.8B  # Or lightonai/LightOnOCR-3-4B.
