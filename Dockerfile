# The coordinator, the agent, the belay command and libbelay. Run `make image`, which builds target/belay first.
# The base must be of the Debian family, with a C library no older than the one that target/belay was built with.
ARG BASE=docker.io/library/debian:13-slim
FROM ${BASE}

# Without the providers, libibverbs finds no device. A base that has them needs no network here.
RUN dpkg -s ibverbs-providers >/dev/null 2>&1 || { \
      apt-get update && apt-get install -y --no-install-recommends ibverbs-providers && rm -rf /var/lib/apt/lists/*; }
RUN useradd --uid 7470 --user-group --home-dir /var/lib/belay --no-create-home belay && \
    install -d -o belay -g belay /var/lib/belay /run/belay /store

COPY target/belay /opt/belay
ENV PATH=/opt/belay/bin:$PATH BELAY_HOME=/var/lib/belay LANG=C.UTF-8
USER 7470:7470
EXPOSE 7470
ENTRYPOINT ["belay"]
CMD ["--help"]
