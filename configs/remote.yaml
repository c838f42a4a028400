# In front of a server that is already running, such as:
#   VLLM_USE_FLASHINFER_SAMPLER=0 vllm serve datalab-to/surya-ocr-2 --port 8001
http_options:
  host: 127.0.0.1
  port: 8000

applications:
  - name: ocr
    import_path: serve_app:build
    args:
      engine: remote
      model: datalab-to/surya-ocr-2
      remote:
        url: http://127.0.0.1:8001/v1
        concurrency: 32
