"""The template tags for Jinja2: add "recommender.jinja2.RecommenderExtension" to its extensions."""

from typing import Any

from jinja2 import Environment, pass_context
from jinja2.ext import Extension
from jinja2.runtime import Context

from recommender.serving.listing import links
from recommender.serving.widgets import tag


class RecommenderExtension(Extension):
    def __init__(self, environment: Environment) -> None:
        super().__init__(environment)
        environment.globals.update(
            recommendations=recommendations, recommender_script=recommender_script, ranked_url=ranked_url
        )


@pass_context
def recommendations(context: Context, placement: str, **options: Any) -> str:
    return tag.recommendations(placement, context.get("request"), context.get("csp_nonce"), options)


@pass_context
def recommender_script(context: Context) -> str:
    return tag.assets(context.get("request"), context.get("csp_nonce"))


@pass_context
def ranked_url(context: Context, product: Any, url: str = "") -> str:
    return links.ranked_url(context.get("request"), product, url)
