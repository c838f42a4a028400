# Surya OCR 2 on a cluster that adds machines: from no GPU to eight, and back after ten idle minutes.
# The engine is named because the cluster may have no GPU when the application is built.
http_options:
  host: 127.0.0.1
  port: 8000

applications:
  - name: ocr
    import_path: serve_app:build
    args:
      engine: vllm
      replicas: {min_replicas: 0, initial_replicas: 1, max_replicas: 8}
    deployments:
      - name: Inference
        user_config:  # A change here reaches running replicas without reloading the model.
          max_batch_size: 8
          batch_wait_timeout_s: 0.01
