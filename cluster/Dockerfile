# From the repository's root:
#   docker build -f cluster/Dockerfile -t sunray:gpu .
#   docker build -f cluster/Dockerfile --build-arg FLAVOUR=cpu -t sunray:cpu .
# vLLM compiles kernels when it starts, so the GPU image has CUDA's compiler.
ARG FLAVOUR=gpu

FROM nvidia/cuda:13.0.2-devel-ubuntu24.04 AS gpu
ENV SUNRAY_PACKAGE=".[vllm,s3]" SYSTEM_PACKAGES="g++ python3-dev"

FROM ubuntu:24.04 AS cpu
ENV SUNRAY_PACKAGE=".[s3]" SYSTEM_PACKAGES="tesseract-ocr-eng tesseract-ocr-rus tesseract-ocr-hin \
    tesseract-ocr-ara tesseract-ocr-kor tesseract-ocr-ell tesseract-ocr-vie"

# hadolint ignore=DL3006
FROM ${FLAVOUR}
# KubeRay's probes call wget. `ray up` copies files in with rsync, and its head reaches the workers with ssh.
# That rsync runs as our user, who therefore owns the copies, so Ray never needs the sudo that it would fall back on.
# Ubuntu keeps only the latest version of each package, so these are not pinned.
# hadolint ignore=DL3008,SC2086
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        ca-certificates openssh-client python3-venv rsync wget $SYSTEM_PACKAGES \
        libreoffice-writer libreoffice-calc libreoffice-impress libreoffice-math \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 sunray

WORKDIR /opt/sunray
COPY pyproject.toml constraints.txt README.md serve_config.yaml ./
COPY configs configs
COPY deployments deployments
COPY serve_app serve_app
# The `s3` extra also has boto3, with which the head of a `ray up` cluster on AWS starts machines.
# hadolint ignore=DL3013
RUN python3 -m venv /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir --constraint constraints.txt "$SUNRAY_PACKAGE" \
    && sed -i 's/host: 127.0.0.1/host: 0.0.0.0/' serve_config.yaml configs/*.yaml

ENV PATH="/opt/venv/bin:$PATH" RAY_USAGE_STATS_ENABLED=0 RAY_worker_niceness=0 HOME=/home/sunray
# Compiled kernels go on the weights' volume, or each new container would build them again.
ENV HF_HOME=/home/sunray/weights \
    VLLM_CACHE_ROOT=/home/sunray/weights/compiled/vllm \
    TRITON_CACHE_DIR=/home/sunray/weights/compiled/triton \
    FLASHINFER_WORKSPACE_BASE=/home/sunray/weights/compiled/flashinfer
USER 10001
# Without the empty file, Ray asks the clouds' metadata servers where it is.
RUN mkdir "$HF_HOME" /home/sunray/.local && touch /home/sunray/ray_bootstrap_config.yaml
EXPOSE 8000
HEALTHCHECK --start-period=15m CMD ["wget", "-q", "-O", "/dev/null", "http://127.0.0.1:8000/health"]
CMD ["sunray", "serve", "serve_config.yaml"]
