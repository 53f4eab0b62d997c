# One front end and three compute groups on etcd and SeaweedFS.
# docs/deployment.md says how to start it.
name: cistern

x-keys: &keys
  AWS_ACCESS_KEY_ID: cistern
  AWS_SECRET_ACCESS_KEY: ${CISTERN_S3_SECRET:?set it to a long random text, in docker/.env}

x-warehouse: &warehouse
  <<: *keys
  CISTERN_ETCD: http://etcd:2379
  CISTERN_STORE: s3://cistern/warehouse?endpoint=http://seaweedfs:8333&region=us-east-1

x-cistern: &cistern
  build:
    context: ..
    dockerfile: docker/Dockerfile
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  depends_on:
    etcd: {condition: service_healthy}
    seaweedfs: {condition: service_healthy}

x-node: &node
  <<: *cistern
  environment:
    <<: *warehouse
    CISTERN_CACHE_DIR: /var/lib/cistern/cache
    CISTERN_MEMORY_LIMIT: 20% # three nodes share the machine

services:
  fe:
    <<: *cistern
    command: [fe]
    environment:
      <<: *warehouse
      CISTERN_ADMIN_PASSWORD: # if it is not set, the first start makes one
    ports: ["127.0.0.1:9030:9030", "127.0.0.1:8030:8030"]
    volumes: ["fe:/var/lib/cistern"]

  cluster-1:
    <<: *node
    command: [be, --group=cluster_1, "--advertise=cluster-1:9060"]
    volumes: ["cache-1:/var/lib/cistern"]

  cluster-2:
    <<: *node
    command: [be, --group=cluster_2, "--advertise=cluster-2:9060"]
    volumes: ["cache-2:/var/lib/cistern"]

  cluster-3:
    <<: *node
    command: [be, --group=cluster_3, "--advertise=cluster-3:9060"]
    volumes: ["cache-3:/var/lib/cistern"]

  etcd:
    image: gcr.io/etcd-development/etcd:v3.6.14
    command:
      - etcd
      - --data-dir=/data
      - --listen-client-urls=http://0.0.0.0:2379
      - --advertise-client-urls=http://etcd:2379
      - --auto-compaction-retention=5m
    restart: unless-stopped
    volumes: ["etcd:/data"]
    healthcheck:
      test: [CMD, etcdctl, endpoint, health]
      start_period: 1m
      interval: 5s

  seaweedfs:
    image: chrislusf/seaweedfs:4.18
    command:
      - server
      - -s3
      - -dir=/data
      # The master, volume and filer ports ask for no keys, so they stay inside the container.
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
      - -master.peers=none
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=1024
      - -volume.max=0
    environment: *keys
    restart: unless-stopped
    volumes: ["store:/data"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      start_period: 1m
      interval: 5s

volumes: {fe: , cache-1: , cache-2: , cache-3: , etcd: , store: }
