# Surya 2.5 on 24 GB cards, a replica for each. Sunray has not yet been run on a GPU or on these weights.
http_options:
  host: 127.0.0.1
  port: 8000

applications:
  - name: ocr
    import_path: serve_app:build
    args:
      engine: vllm
      model: datalab-to/surya-ocr-2.5
