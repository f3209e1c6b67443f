# The demo shop, as docker-compose.yml runs it.
FROM python:3.13-slim

RUN pip install --no-cache-dir uv \
    && useradd --uid 1000 --create-home shop

WORKDIR /app
ENV UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 PYTHONUNBUFFERED=1 PATH=/app/.venv/bin:$PATH SHOP_DEMO_HOME=/home/shop

COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-default-groups --group demo --no-install-project

COPY manage.py ./
COPY recommender recommender
COPY shop_demo shop_demo
COPY templates templates

USER shop
