# From the repository's root: docker build -f deploy/Dockerfile -t runguard .
FROM python:3.11-slim AS build
RUN pip install --no-cache-dir "uv>=0.8"
COPY . /source
RUN UV_PROJECT_ENVIRONMENT=/opt/runguard \
    uv sync --project /source --frozen --no-default-groups --no-editable --compile-bytecode

FROM python:3.11-slim
COPY --from=build /opt/runguard /opt/runguard
RUN useradd --system runguard && install -d -m 700 -o runguard /data
USER runguard
ENV PATH=/opt/runguard/bin:$PATH RUNGUARD_DATA_DIR=/data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["runguard"]
CMD ["serve", "--host", "0.0.0.0"]
