ARG BUILD_IMAGE=golang:1.26
ARG RUNTIME_IMAGE=scratch

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -pgo=release.pgo -trimpath -ldflags "-s -w -X flashgate/cli.version=${VERSION}" -o /out/flashgate . \
 && mkdir /out/empty

FROM ${RUNTIME_IMAGE}
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/flashgate /usr/local/bin/flashgate
# /data is for the journal and a SQLite database; the demo and rehearsals write to /tmp.
COPY --from=build --chown=65532:65532 /out/empty /data
COPY --from=build --chown=65532:65532 /out/empty /tmp
USER 65532:65532
WORKDIR /data
ENV FLASHGATE_DATA_DIR=/data/flashgate.data
VOLUME /data
EXPOSE 8080 9090
ENTRYPOINT ["/usr/local/bin/flashgate"]
CMD ["serve", "-c", "/etc/flashgate/flashgate.yaml"]
