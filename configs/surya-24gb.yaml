# Surya OCR 2 on 24 GB cards (L4, A10, RTX 4090), a replica for each card.
# These are the defaults for such a card, written out as a start for tuning. Sunray has not yet been run on a GPU.
http_options:
  host: 127.0.0.1
  port: 8000

applications:
  - name: ocr
    import_path: serve_app:build
    args:
      engine: vllm
      model: datalab-to/surya-ocr-2
      vllm:
        dtype: bfloat16
        max_num_seqs: 32
        max_num_batched_tokens: 8192
