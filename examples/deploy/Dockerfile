# Build from the repository's root: docker build -f examples/deploy/Dockerfile -t curling .

FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked && examples/deploy/gather target/release /rootfs

FROM scratch
COPY --from=build /rootfs/ /
USER 65534:65534
ENV PATH=/bin CURLINGD_LISTEN=:50051 CURLINGD_LOG_FORMAT=json CURLING_SERVER=127.0.0.1:50051
EXPOSE 50051
HEALTHCHECK --interval=10s --timeout=6s CMD ["curling", "status"]
ENTRYPOINT ["curling-server"]
