# One image for the scheduler, the workers and the dashboard. docs/kubernetes.md shows how to add your own scripts.
ARG BASE_IMAGE=python:3.11-slim

# The list of dependencies alone, so that other edits to pyproject.toml do not install them again.
FROM ${BASE_IMAGE} AS requirements
COPY pyproject.toml /
RUN python3 -c "import tomllib; p = tomllib.load(open('/pyproject.toml', 'rb'))['project']; \
extra = p['optional-dependencies']; \
print(*p['dependencies'], *extra['postgres'], *extra['otel'], sep='\n')" > /requirements.txt

FROM ${BASE_IMAGE} AS runtime
# tini reaps the children that jobs leave behind. tzdata is for the jobs' own `TZ=... date`.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends tini tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home --shell /bin/sh conductor \
    && ln -s /opt/conductor/bin/conductor /usr/local/bin/conductor
COPY --from=requirements /requirements.txt /opt/conductor/
COPY constraints.txt /opt/conductor/
# A virtual environment keeps our libraries apart from whatever the jobs' Python needs.
# The Kubernetes client's asyncio twin is a fifth of it, and is never imported.
RUN python3 -m venv /opt/conductor \
    && /opt/conductor/bin/pip install --no-cache-dir -r /opt/conductor/requirements.txt -c /opt/conductor/constraints.txt \
    && rm -rf /opt/conductor/lib/python*/site-packages/kubernetes/aio

FROM runtime AS package
COPY . /src
RUN /opt/conductor/bin/pip install --no-cache-dir --no-deps --prefix /package /src

FROM runtime
USER 10001:10001
WORKDIR /home/conductor
ENTRYPOINT ["tini", "--", "conductor"]
CMD ["--help"]
# Last, so that a change to the source replaces this one small layer.
COPY --from=package /package /opt/conductor
