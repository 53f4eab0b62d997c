# Two zones, each with a front end and two compute groups, behind a balancer, on etcd and SeaweedFS.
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

x-front: &front
  <<: *cistern
  stop_grace_period: 40s # --drain-notice and --drain-timeout
  environment:
    <<: *warehouse
    CISTERN_ADMIN_PASSWORD: ${CISTERN_ADMIN_PASSWORD:?set it to a long random text, in docker/.env}

x-node: &node
  <<: *cistern
  environment:
    <<: *warehouse
    CISTERN_CACHE_DIR: /var/lib/cistern/cache
    CISTERN_MEMORY_LIMIT: 15% # four nodes share the machine

services:
  balancer:
    image: haproxy:3.2
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    depends_on: [fe-a, fe-b]
    environment:
      MYSQL_BIND: ":9030"
      HTTP_BIND: ":8030"
      FE_A_HOST: fe-a
      FE_A_MYSQL_PORT: 9030
      FE_A_HTTP_PORT: 8030
      FE_B_HOST: fe-b
      FE_B_MYSQL_PORT: 9030
      FE_B_HTTP_PORT: 8030
    ports: ["127.0.0.1:9030:9030", "127.0.0.1:8030:8030"]
    volumes: ["./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]

  fe-a:
    <<: *front
    command: [fe, --zone=a]
    volumes: ["fe-a:/var/lib/cistern"]

  cluster-1:
    <<: *node
    command: [be, --group=cluster_1, --zone=a, "--advertise=cluster-1:9060"]
    volumes: ["cluster-1:/var/lib/cistern"]

  cluster-2:
    <<: *node
    command: [be, --group=cluster_2, --zone=a, "--advertise=cluster-2:9060"]
    volumes: ["cluster-2:/var/lib/cistern"]

  fe-b:
    <<: *front
    command: [fe, --zone=b]
    volumes: ["fe-b:/var/lib/cistern"]

  cluster-3:
    <<: *node
    command: [be, --group=cluster_3, --zone=b, "--advertise=cluster-3:9060"]
    volumes: ["cluster-3:/var/lib/cistern"]

  cluster-4:
    <<: *node
    command: [be, --group=cluster_4, --zone=b, "--advertise=cluster-4:9060"]
    volumes: ["cluster-4:/var/lib/cistern"]

  # Runs once, and gives each group of zone a its standby in zone b.
  standbys:
    image: mysql:8.4
    restart: on-failure
    depends_on: [fe-a, cluster-1, cluster-2, cluster-3, cluster-4]
    environment:
      MYSQL_PWD: ${CISTERN_ADMIN_PASSWORD}
    entrypoint: [mysql, --host=fe-a, --port=9030, --user=admin, --execute]
    command:
      - >-
        ALTER COMPUTE GROUP cluster_1 SET ("standby"="cluster_3");
        ALTER COMPUTE GROUP cluster_2 SET ("standby"="cluster_4")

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

volumes: {fe-a: , fe-b: , cluster-1: , cluster-2: , cluster-3: , cluster-4: , etcd: , store: }
