FROM python:3.11-slim-bookworm

RUN apt-get update -qq \
 && apt-get install -y -qq --no-install-recommends mosquitto \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --no-create-home --home-dir /tmp sociobus \
 && mkdir --mode 777 /mailbox
ENV HOME=/tmp PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore

# The libraries first, so that a change to the code does not install them again.
COPY docker/requirements.txt /opt/
RUN pip install --quiet --requirement /opt/requirements.txt

COPY . /opt/sociobus
RUN chmod -R a+rX /opt/sociobus && pip install --quiet --no-deps /opt/sociobus

USER 10001:10001
CMD ["sociobus", "--help"]
