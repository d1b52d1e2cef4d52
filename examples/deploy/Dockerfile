# Build from the repository's root: docker build -f examples/deploy/Dockerfile -t curling .

FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
# `curling --server https://...` needs the system's root certificates.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/*
COPY --from=build /src/target/release/curling-server /src/target/release/curling /usr/local/bin/
USER 65534:65534
ENV CURLINGD_LISTEN=0.0.0.0:50051 CURLINGD_LOG_FORMAT=json CURLING_SERVER=127.0.0.1:50051
EXPOSE 50051
HEALTHCHECK --interval=10s --timeout=6s CMD ["curling", "status"]
ENTRYPOINT ["curling-server"]
