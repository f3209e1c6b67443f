"""The choice of an algorithm, with a real field for each of its settings."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from recommender.admin.algorithms import Algorithms
from recommender.admin.forms import EditorForm

if TYPE_CHECKING:
    from recommender.engine.algorithms.base import Setting


class AlgorithmConfigForm(EditorForm):
    """A form for a model with the fields `algorithm` and `settings`. Either may be read-only.

    `settings` is filled in from a field named "<algorithm>.<setting>" for each setting of each algorithm.
    """

    other_choices: Sequence[tuple[str, Any]] = ()  # these come before the algorithms

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.algorithms = self.get_algorithms()
        self._setting_names: dict[str, list[str]] = {}
        if "algorithm" in self.fields:
            titles = [(name, algorithm.title) for name, algorithm in self.algorithms.items()]
            choices = [*self.other_choices, *titles]
            self.fields["algorithm"] = forms.ChoiceField(label=_("Algorithm"), choices=choices)
        if "settings" in self.fields:
            # The field stays for its place in the fieldsets, and takes no input.
            self.fields["settings"] = forms.Field(required=False, disabled=True)
            for name in self.algorithms:
                self._add_setting_fields(name)

    def get_algorithms(self) -> Algorithms:
        """Returns the algorithms to choose from, by name."""
        raise NotImplementedError

    @property
    def chosen_algorithm(self) -> str:
        if self.is_bound and "algorithm" in self.fields:
            return self.data.get("algorithm", "")
        return self.instance.algorithm

    def settings_of(self, name: str) -> list[forms.BoundField]:
        return [self[f"{name}.{key}"] for key in self._setting_names.get(name, ())]

    def is_untouched(self, name: str) -> bool:
        if name == "algorithm":
            for setting in self.settings_of(self.chosen_algorithm):
                if setting.name in self.changed_data:
                    return False
        return super().is_untouched(name)

    def clean(self) -> None:
        super().clean()
        self.cleaned_data.pop("settings", None)
        name = self.cleaned_data.get("algorithm", self.instance.algorithm)
        if self.errors or name not in self.algorithms:
            return
        if "settings" in self.fields:
            self.instance.settings = self._clean_settings(name)
        elif name != self.instance.algorithm:
            self.instance.settings = {}

    def reopen(self) -> None:
        """Lets the user pick another algorithm, and fill in its settings, on a page that shows errors."""
        self.data = self.data.copy()  # type: ignore[attr-defined]
        for name in self._setting_names:
            for setting in self.settings_of(name):
                if setting.field.disabled:
                    setting.field.disabled = False
                    self.data[setting.name] = setting.initial

    def _add_setting_fields(self, name: str) -> None:
        algorithm = self.algorithms[name]
        stored = self.instance.settings if name == self.instance.algorithm else {}
        self._setting_names[name] = list(algorithm.settings())
        for key, setting in algorithm.settings().items():
            default = getattr(algorithm, key)
            field = _setting_field(setting, default, stored.get(key, default))
            # The settings of the algorithms that were not chosen are neither checked nor kept.
            field.disabled = self.is_bound and name != self.chosen_algorithm
            self.fields[f"{name}.{key}"] = field

    def _clean_settings(self, name: str) -> dict[str, Any]:
        """Returns the settings that differ from the algorithm's defaults."""
        algorithm = self.algorithms[name]
        settings = {}
        for key in self._setting_names[name]:
            value = self.cleaned_data[f"{name}.{key}"]
            if value not in (None, getattr(algorithm, key)):
                settings[key] = value
        try:
            algorithm(**settings)
        except ValueError as error:
            raise forms.ValidationError(str(error)) from error
        return settings


def _setting_field(setting: "Setting", default: Any, value: Any) -> forms.Field:
    """Returns a field of the default's type. Left empty, a number or a choice keeps its default."""
    options: dict[str, Any] = {
        "label": gettext(setting.label),
        "help_text": setting.help and gettext(setting.help),
        "initial": value,
        "required": False,
    }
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
