import re
from contextlib import suppress
from typing import Any

from django.apps import apps
from django.core import checks
from django.core.exceptions import ImproperlyConfigured
from django.template import Engine, Origin, Template, TemplateDoesNotExist, TemplateSyntaxError

from recommender.checks.setup import TAG

# The templates that we add widgets to, each with the arguments of a tag that would suit it.
_PAGES = {
    "oscar/catalogue/detail.html": '"similar" product=product',
    "oscar/catalogue/browse.html": '"for-you"',
    "oscar/basket/basket.html": '"cart" products=basket|basket_products',
}
_WIDGET = re.compile(r"{%\s*(?:block\s+)?recommendations\b")
_EXTENDS = re.compile(r"""{%\s*extends\s+["']([^"']+)""")
_INCLUDE = re.compile(r"""{%\s*include\s+["']([^"']+)""")
_CONTENT_BLOCK = re.compile(r"{%\s*block\s+content\s*%}")
_BLOCK_PART = re.compile(r"{%\s*(block|endblock)\b|{{\s*(block\.super)\b")


@checks.register(TAG)
def check_app_order(**options: Any) -> list[checks.CheckMessage]:
    if _comes_before_oscar():
        return []
    return [
        checks.Warning(
            "Oscar's own templates come first, so its pages show no widgets.",
            hint="In INSTALLED_APPS, put 'recommender.contrib.oscar' before 'oscar.config.Shop'.",
            id="recommender.W020",
        )
    ]


@checks.register(TAG)
def check_theme(**options: Any) -> list[checks.CheckMessage]:
    if not _comes_before_oscar():
        return []
    warnings: list[checks.CheckMessage] = []
    for name, arguments in _PAGES.items():
        # A template that cannot be loaded is no matter for this check.
        with suppress(ImproperlyConfigured, TemplateDoesNotExist, TemplateSyntaxError):
            if not _shows_widget(name, []):
                message = f"Your own {name} replaces the block that holds the widgets."
                tag = f"{{% recommendations {arguments} %}}"
                hint = f"Add {{% load recommender recommender_oscar %}} and {tag} to it."
                warnings.append(checks.Warning(message, hint=hint, id="recommender.W021"))
    return warnings


def _comes_before_oscar() -> bool:
    names = [app.name for app in apps.get_app_configs()]
    return "oscar" not in names or names.index("recommender.contrib.oscar") < names.index("oscar")


def _shows_widget(name: str, visited: list[Origin]) -> bool:
    """Whether a template has a widget: in itself, in what it includes, or in a parent's content block."""
    template = _find(name, visited)
    if template is None:
        return False
    visited.append(template.origin)
    if _WIDGET.search(template.source):
        return True
    others = _INCLUDE.findall(template.source)
    if _keeps_parents_content(template.source):
        others += _EXTENDS.findall(template.source)
    return any(_shows_widget(other, visited) for other in others)


def _find(name: str, visited: list[Origin]) -> Template | None:
    """Returns the next template of this name, as `{% extends %}` finds it."""
    for loader in Engine.get_default().template_loaders:
        with suppress(TemplateDoesNotExist):
            return loader.get_template(name, skip=visited)
    return None


def _keeps_parents_content(source: str) -> bool:
    """Whether a template leaves the content block alone, or calls `block.super` directly in it."""
    content = _CONTENT_BLOCK.search(source)
    if content is None:
        return True
    depth = 1
    for tag, is_super in _BLOCK_PART.findall(source, content.end()):
        if is_super and depth == 1:
            return True
        depth += {"block": 1, "endblock": -1}.get(tag, 0)
        if depth == 0:
            break
    return False
