# Surya OCR 2 on 80 GB cards (A100, H100), a replica for each card.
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
        max_num_seqs: 104
        max_num_batched_tokens: 16384
