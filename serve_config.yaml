# Surya OCR 2 on vLLM where the cluster has a GPU, else the embedded reader on CPUs.
# docs/settings.md lists every key that `args` takes.
http_options:
  host: 127.0.0.1
  port: 8000

applications:
  - name: ocr
    import_path: serve_app:build
    args:
      engine: auto
