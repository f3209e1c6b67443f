"""The REST API, which openapi.yaml describes."""
