from functools import cached_property
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from recommender.admin.base import Tab
from recommender.admin.editor import Editor
from recommender.models import Rule


class RuleAdmin(Editor):
    views = "rules.views"
    tabs = (Tab(_("Rules"), "rule_changelist", 40, _("Pin, boost, bury or block products.")),)
    change_list_template = "admin/recommender/rules.html"
    change_form_template = "admin/recommender/rule.html"
    ordering = ["-pk"]
    list_filter = ["action"]
    list_select_related = ["placement"]
    list_per_page = 50
    search_fields = ["brand", "category", "attribute", "value"]
    actions = ["turn_on", "turn_off"]
    fieldsets = [
        (_("What should happen?"), {"fields": ["action"]}),
        (
            _("To which products?"),
            {
                "fields": [
                    "beside",
                    "product",
                    "brand",
                    "category",
                    "attribute",
                    "comparison",
                    "value",
                    "min_price",
                    "max_price",
                    "limit",
                    "strength",
                ]
            },
        ),
        (_("Where and when?"), {"fields": ["placement", "starts", "ends", "enabled"]}),
    ]

    @cached_property
    def form(self) -> Any:  # type: ignore[override]
        from recommender.admin.rules.forms import RuleForm

        return RuleForm

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form_class: Any = super().get_form(request, obj, change, **kwargs)
        form_class.request = request  # Django makes a new class for each call
        return form_class

    def get_search_results(self, request: HttpRequest, queryset: QuerySet, search_term: str) -> Any:
        if not search_term:
            return queryset, False
        by_name, _has_duplicates = super().get_search_results(request, queryset, search_term)
        return by_name | self.module.of_products(queryset, search_term), False

    def key_of_equal(self, obj: Rule, form: Any) -> int | None:
        return self.module.key_of_equal_rule(obj)

    def save_model(self, request: HttpRequest, obj: Rule, form: Any, change: bool) -> None:
        """Saves a rule for each product that was picked, but none that exists already."""
        further_rules = form.further_rules()
        super().save_model(request, obj, form, change)
        self.module.warn_if_idle(self, request, obj)
        for rule in further_rules:
            if self.module.key_of_equal_rule(rule) is None:
                rule.is_repeat = False  # the first product's rule, of which this is a copy, may be one
                super().save_model(request, rule, form, False)
                self.log_addition(request, rule, [{"added": {}}])
                self.message_user(request, _("Saved: %s.") % rule, messages.SUCCESS)
                self.module.warn_if_idle(self, request, rule)

    def readonly_value(self, obj: Rule, name: str) -> str | None:
        return self.module.readonly_value(obj, name)

    def list_context(self, request: HttpRequest, objects: list[Rule]) -> dict[str, Any]:
        context = self.module.list_context(objects)
        return context | {"buttons": self.get_action_choices(request, default_choices=[])}

    def page_context(self, request: HttpRequest, form: Any, stored: Rule | None) -> dict[str, Any]:
        return self.module.page_context(stored)

    @admin.action(description=_("Turn on"), permissions=["switch"])
    def turn_on(self, request: HttpRequest, rules: QuerySet[Rule]) -> None:
        self.module.switch(self, request, rules, enabled=True)

    @admin.action(description=_("Turn off"), permissions=["switch"])
    def turn_off(self, request: HttpRequest, rules: QuerySet[Rule]) -> None:
        self.module.switch(self, request, rules, enabled=False)

    def has_switch_permission(self, request: HttpRequest) -> bool:
        """Whether to offer "Turn on" and "Turn off". Each ticked rule is checked again."""
        return self.has_change_permission(request) and "enabled" not in self.get_readonly_fields(request)
