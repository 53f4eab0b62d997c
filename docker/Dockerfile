# From the top of the repository: docker build -f docker/Dockerfile -t cistern .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN make install PREFIX=/image && mkdir /image/data

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /image/bin/cistern /usr/local/bin/cistern
COPY --from=build --chown=65532:65532 /image/data /var/lib/cistern
USER 65532:65532
WORKDIR /var/lib/cistern
VOLUME /var/lib/cistern
# A container's ports reach no further than its network unless they are published.
ENV CISTERN_LISTEN=0.0.0.0
EXPOSE 9030 8030 9060
ENTRYPOINT ["/usr/local/bin/cistern"]
CMD ["up"]
