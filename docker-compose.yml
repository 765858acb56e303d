# Lading on examples/, for one machine: `docker compose up --build --wait`, then drop files into examples/inbox.
# The Web UI is at http://127.0.0.1:8233.
name: lading

x-lading: &lading
  build: .
  init: true
  restart: unless-stopped
  # This user must be able to move the files in examples/inbox. If you are not 1000: LADING_USER=$(id -u):$(id -g)
  user: ${LADING_USER:-1000:1000}
  environment:
    DATABASE_URL: postgres://postgres:${POSTGRES_PASSWORD:-lading}@postgres:5432/lading
    TEMPORAL_ADDRESS: temporal:7233
  volumes:
    - ./examples:/data
  depends_on:
    postgres: { condition: service_healthy }
    temporal: { condition: service_healthy }
  stop_grace_period: 1m
  healthcheck:
    test: [CMD, node, -e, "fetch('http://127.0.0.1:9464/health').then(({ ok }) => process.exit(ok ? 0 : 1))"]
    interval: 10s
    start_period: 30s

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    # Terse errors, because their details quote the record that caused them.
    command: postgres -c shared_buffers=512MB -c work_mem=64MB -c max_wal_size=4GB -c log_error_verbosity=terse
    shm_size: 1gb
    environment:
      POSTGRES_DB: lading
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-lading}
    ports:
      - 127.0.0.1:${POSTGRES_PORT:-5432}:5432
    volumes:
      - postgres:/var/lib/postgresql
      - ./examples/schema.sql:/docker-entrypoint-initdb.d/schema.sql:ro
    healthcheck:
      # Over TCP, since the server that runs schema.sql at the first start answers on its socket only.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
      interval: 5s
      start_period: 30s

  # Temporal's single-process server, which includes the Web UI. Its history lasts in the volume.
  temporal:
    image: temporalio/temporal:1.8.2
    restart: unless-stopped
    command:
      - server
      - start-dev
      - --ip=0.0.0.0
      - --db-filename=/home/temporal/temporal.db
      - --sqlite-pragma=journal_mode=WAL
      - --dynamic-config-value=history.transferProcessorMaxPollRPS=2000
      - --dynamic-config-value=system.enableActivityEagerExecution=true
    ports:
      - 127.0.0.1:7233:7233
      - 127.0.0.1:8233:8233
    volumes:
      - temporal:/home/temporal
    healthcheck:
      test: [CMD, temporal, operator, cluster, health, --address=127.0.0.1:7233]
      interval: 5s
      start_period: 30s

  worker:
    <<: *lading
    command: worker --health 0.0.0.0:9464

  listener:
    <<: *lading
    command: listen --health 0.0.0.0:9464

volumes:
  postgres:
  temporal:
