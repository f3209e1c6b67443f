# The demo, run as a shop would run it. See docs/deploying.md.

x-common: &common
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-shop: &shop
  <<: *common
  build: .
  user: shop
  init: true
  environment:
    SECRET_KEY: ${SECRET_KEY:?Put SECRET_KEY in .env}
    PGPASSWORD: ${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in .env}
    DATABASE_URL: postgres://shop@postgres/shop
    REDIS_URL: redis://redis:6379/0
    ALLOWED_HOSTS: ${ALLOWED_HOSTS:-}
  depends_on:
    setup: {condition: service_completed_successfully}

services:
  setup:
    <<: *shop
    command: [python, manage.py, demo, --no-serve]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}

  web:
    <<: *shop
    command: [gunicorn, shop_demo.wsgi, --preload, --workers=2, --no-control-socket, --bind=0.0.0.0:8000]
    ports: ["${WEB_ADDRESS:-127.0.0.1:8000}:8000"]
    volumes: ["web:/home/shop"]  # holds the backlog of events, which has to outlast the container
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/')"]
      interval: 15s
      start_period: 30s

  worker:
    <<: *shop
    command: [celery, --app=shop_demo, worker, --concurrency=2, --prefetch-multiplier=1, --max-memory-per-child=500000]
    healthcheck:
      test: [CMD, celery, --app=shop_demo, inspect, ping, --timeout=10]
      interval: 60s
      start_period: 30s

  beat:
    <<: *shop
    command: [celery, --app=shop_demo, beat, --schedule=/home/shop/beat]
    healthcheck:
      test: [CMD, python, manage.py, shell, -c, "from recommender.schedule import status; assert not status().is_overdue"]
      interval: 60s
      start_period: 3m

  postgres:
    <<: *common
    image: postgres:17-alpine
    user: postgres
    environment:
      POSTGRES_USER: shop
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=shop]
      interval: 5s
      retries: 12

  redis:
    <<: *common
    image: redis:7-alpine
    user: redis
    command: [redis-server, --save, ""]  # it holds nothing that cannot be lost
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  postgres:
  web:
