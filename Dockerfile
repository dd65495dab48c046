# Any image with python3 (3.11 or newer) and its venv module will do.
ARG BASE=python:3.12-slim

FROM ${BASE} AS build
ARG EXTRAS=cluster
COPY . /src
RUN python3 -m venv /opt/sparsephase \
    && /opt/sparsephase/bin/pip install --no-cache-dir "/src[${EXTRAS}]"
# Kernels are also looked for in this folder, so the first visitor need not wait for them.
RUN NUMBA_CACHE_DIR=/opt/sparsephase/share/sparsephase /opt/sparsephase/bin/sparsephase compile

FROM ${BASE}
RUN groupadd --gid 10001 sparsephase \
    && useradd --uid 10001 --gid 10001 --no-create-home --home-dir /data sparsephase \
    && install -d -o sparsephase -g sparsephase /data
COPY --from=build /opt/sparsephase /opt/sparsephase
# Another kind of processor, or a plugin's penalty, needs other kernels. Those go in the volume.
ENV PATH=/opt/sparsephase/bin:/usr/local/bin:/usr/bin:/bin \
    SPARSEPHASE_DATA_DIR=/data \
    NUMBA_CACHE_DIR=/data/kernels \
    SPARSEPHASE_HOST=0.0.0.0 \
    SPARSEPHASE_PORT=8050 \
    SPARSEPHASE_NO_BROWSER=1
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8050
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s \
    CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', os.environ['SPARSEPHASE_PORT']); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["sparsephase"]
CMD ["serve"]
