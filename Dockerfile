FROM python:3.14-slim

WORKDIR /src
COPY pyproject.toml constraints.txt README.md ./
COPY core core
COPY worker worker
COPY service service
RUN pip install --no-cache-dir --constraint constraints.txt ".[s3,dask]" \
    && useradd --create-home --uid 10001 rankfill \
    && install -d -o rankfill -m 700 /data

USER rankfill
WORKDIR /home/rankfill
# The kernels are compiled for the processor that runs them, once for each data volume.
ENV RANKFILL_DATA_DIR=/data NUMBA_CACHE_DIR=/data/kernels
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["rankfill"]
CMD ["serve", "--host", "0.0.0.0"]
