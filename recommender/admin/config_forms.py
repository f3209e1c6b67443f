"""The choice of an algorithm, with a real field for each of its settings."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

if TYPE_CHECKING:
    from recommender.engine.algorithms.base import Algorithm, Setting


class AlgorithmConfigForm(forms.ModelForm):
    """For a model with `algorithm` and `settings`. `others` are choices that come before the algorithms."""

    def __init__(
        self,
        data: Any,
        instance: Any,
        algorithms: Mapping[str, "type[Algorithm]"],
        others: Sequence[tuple[str, Any]] = (),
    ) -> None:
        super().__init__(data, instance=instance)
        self.algorithms = algorithms
        if choices := [*others, *((name, algorithm.title) for name, algorithm in algorithms.items())]:
            self.fields["algorithm"] = forms.ChoiceField(
                label=_("Algorithm"), choices=choices, initial=instance.algorithm
            )
        for name, algorithm in algorithms.items():
            own = instance.settings if name == instance.algorithm else {}
            for key, setting in algorithm.settings().items():
                default = getattr(algorithm, key)
                field = self.fields[f"{name}.{key}"] = _field(setting, default, own.get(key, default))
                # The settings of the algorithms that were passed over are neither checked nor kept.
                field.disabled = self.is_bound and data.get("algorithm") != name

    def settings_of(self, name: str) -> list[forms.BoundField]:
        return [self[f"{name}.{key}"] for key in self.algorithms[name].settings()]

    def clean(self) -> None:
        super().clean()
        name = self.cleaned_data.get("algorithm", "")
        if self.errors or name not in self.algorithms:
            return
        algorithm = self.algorithms[name]
        values = {key: self.cleaned_data[f"{name}.{key}"] for key in algorithm.settings()}
        changed = {
            key: value for key, value in values.items() if value not in (None, getattr(algorithm, key))
        }
        try:
            algorithm(**changed)
        except ValueError as error:
            raise forms.ValidationError(str(error)) from error
        self.instance.algorithm, self.instance.settings = name, changed

    def reopen(self) -> None:
        """Lets the user pick another algorithm, and fill in its settings, on a page that shows errors."""
        self.data = self.data.copy()  # type: ignore[attr-defined]
        for name, field in self.fields.items():
            if field.disabled:
                field.disabled, self.data[name] = False, field.initial


def _field(setting: "Setting", default: Any, value: Any) -> forms.Field:
    """Left empty, a number or a choice keeps its default."""
    shared = {"label": gettext(setting.label), "help_text": setting.help and gettext(setting.help)}
    options: dict[str, Any] = shared | {"initial": value, "required": False}
    kind: Any = type(default)
    if kind is bool:
        return forms.BooleanField(**options)
    if setting.choices:
        choices = [(choice, choice) for choice in setting.choices]
        return forms.TypedChoiceField(choices=choices, coerce=kind, empty_value=None, **options)
    if kind is str:
        return forms.CharField(max_length=200, **options)
    number: Any = forms.IntegerField if kind is int else forms.FloatField
    widget = forms.NumberInput({"placeholder": default})
    return number(min_value=setting.low, max_value=setting.high, widget=widget, **options)
