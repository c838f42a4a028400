# Granite-Docling on a CPU build of vLLM: a real document model with no GPU, at minutes a page.
# docs/engines.md says how to install that build.
http_options:
  host: 127.0.0.1
  port: 8000

applications:
  - name: ocr
    import_path: serve_app:build
    runtime_env:
      env_vars:
        VLLM_CPU_KVCACHE_SPACE: "2"  # GiB
        VLLM_CPU_OMP_THREADS_BIND: nobind  # Ray's own processes share the cores.
        OMP_NUM_THREADS: "2"  # Raise this to the cores that you can spare.
        GOMP_SPINCOUNT: "3000"  # A waiting thread soon gives up its core.
        VLLM_ENABLE_V1_MULTIPROCESSING: "0"  # Or the scheduler spins in a process of its own. Only with `nobind`.
    args:
      engine: vllm
      model: ibm-granite/granite-docling-258M
      gpus_per_replica: 0
      max_batch_size: 4
      vllm:
        dtype: float32
        enforce_eager: true
        max_num_seqs: 4
