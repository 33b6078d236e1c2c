# From the repository's root: docker build --file deploy/Dockerfile --tag longwatch .
# One image serves CPUs and NVIDIA GPUs, since PyTorch's Linux wheel brings its own CUDA libraries.
FROM python:3.11.14-slim-bookworm AS base

FROM base AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
RUN python -m venv /opt/longwatch
WORKDIR /source
COPY constraints.txt ./
# Give the index of PyTorch's CPU wheels for a much smaller image, or that of another CUDA version.
ARG TORCH_INDEX_URL=
# Only torch is pinned here, since such an index has few versions of its dependencies. The next step pins those.
RUN /opt/longwatch/bin/pip install ${TORCH_INDEX_URL:+--index-url "$TORCH_INDEX_URL"} "$(grep ^torch== constraints.txt)"
COPY . ./
RUN /opt/longwatch/bin/pip install --constraint constraints.txt .

FROM base
# A new volume takes its owner from the folder that it covers.
RUN useradd --uid 10001 --user-group --create-home longwatch \
    && install -d -o longwatch -g longwatch -m 700 /models /state
COPY --from=build /opt/longwatch /opt/longwatch
ENV PATH=/opt/longwatch/bin:$PATH HF_HOME=/models HF_HUB_DISABLE_TELEMETRY=1 LONGWATCH_HOST=0.0.0.0
USER 10001:10001
WORKDIR /home/longwatch
EXPOSE 7860
# The first start downloads the model.
HEALTHCHECK --start-period=15m --interval=30s --timeout=10s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 7860); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["longwatch"]
CMD ["serve"]
