# A team's search server. docs/serving.md explains it.
FROM python:3.13-slim AS build
COPY . /source
RUN python -m venv /opt/webseek && /opt/webseek/bin/pip install --no-cache-dir '/source[redis]'

FROM python:3.13-slim
COPY --from=build /opt/webseek /opt/webseek
RUN useradd --system --create-home --home-dir /data webseek
USER webseek
ENV PATH=/opt/webseek/bin:$PATH WEBSEEK_HOME=/data
VOLUME /data
EXPOSE 7335
HEALTHCHECK CMD ["python", "-c", "import socket; socket.create_connection(('127.0.0.1', 7335), 2)"]
ENTRYPOINT ["webseek", "serve", "--host", "0.0.0.0"]
