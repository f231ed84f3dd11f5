# From the root of the repository:
#   docker build -f examples/deploy/Dockerfile -t moontick .
FROM debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends \
      build-essential ca-certificates cmake dpkg-dev file ninja-build nodejs npm pkg-config \
      clang libclang-rt-dev-wasm32 lld wasi-libc \
      libenet-dev libhiredis-dev libjansson-dev libmsgpack-dev libsodium-dev \
      libcurl4-openssl-dev libexpat1-dev libssl-dev libzip-dev libzstd-dev zlib1g-dev \
      libsqlite3-dev libuv1-dev libwebsockets-dev libwebsockets-evlib-uv
COPY . /source
RUN cmake -S /source -B /build -G Ninja -DCMAKE_INSTALL_PREFIX=/usr -DMOONTICK_TESTS=OFF \
    && cmake --build /build --target package

FROM debian:12-slim
COPY --from=build /build/moontick_*.deb /tmp/
RUN apt-get update && apt-get install -y --no-install-recommends /tmp/moontick_*.deb \
    && rm -rf /tmp/moontick_*.deb /var/lib/apt/lists/* \
    && useradd --system moontick \
    && install -d -o moontick /data
USER moontick
VOLUME /data
EXPOSE 7777/udp 7780
ENTRYPOINT ["moontick", "run", "--host", "0.0.0.0", "--data", "/data", "--no-watch"]
