"""The template tags for Jinja2: add "recommender.jinja2.RecommenderExtension" to its extensions."""

from typing import Any

from jinja2 import Environment, pass_context
from jinja2.ext import Extension
from jinja2.runtime import Context

from recommender.serving.widgets import tag


class RecommenderExtension(Extension):
    def __init__(self, environment: Environment) -> None:
        super().__init__(environment)
        environment.globals.update(recommendations=recommendations, recommender_script=recommender_script)


@pass_context
def recommendations(context: Context, placement: str, **options: Any) -> str:
    return tag.recommendations(placement, context.get("request"), context.get("csp_nonce"), options)


@pass_context
def recommender_script(context: Context) -> str:
    return tag.assets(context.get("request"), context.get("csp_nonce"))
