"""The forms of a test and of an arm."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from recommender.admin.algorithms import Algorithms, algorithms_for
from recommender.admin.config_forms import AlgorithmConfigForm
from recommender.admin.forms import EditorForm
from recommender.engine.terms import Purpose
from recommender.experiments import lifecycle
from recommender.models import Arm

# An arm's one choice is among these and the algorithms. The colon keeps the two kinds apart.
PLAIN_ARMS = {
    f":{Arm.Shows.NOTHING}": (
        Arm.Shows.NOTHING.label,
        _("The widget is left out, and category and search pages keep the shop’s own order."),
    ),
    f":{Arm.Shows.CURRENT}": (Arm.Shows.CURRENT.label, _("Each placement’s own algorithm, as of the start.")),
    f":{Arm.Shows.BEST_SELLERS}": (Arm.Shows.BEST_SELLERS.label, _("What sells now, the same for everyone.")),
}


class ExperimentForm(EditorForm):
    class Meta:
        widgets = {"placements": forms.CheckboxSelectMultiple, "method": forms.RadioSelect}
        help_texts = {
            "placements": _("To learn what recommendations are worth in all, tick every one in use.")
        }

    def clean(self) -> None:
        super().clean()
        if "ends" not in self.cleaned_data:
            return
        start = self.cleaned_data.get("starts", self.instance.starts)
        end = self.cleaned_data["ends"]
        problems = list(lifecycle.date_problems(start, end))
        if self.instance.launched:
            problems += lifecycle.clashes(self.instance, start, end)
        for problem in problems:
            self.add_error("ends", problem)


class ArmForm(AlgorithmConfigForm):
    other_choices = [(key, label) for key, (label, _about) in PLAIN_ARMS.items()]

    class Meta:
        model = Arm
        fields = ["name", "share", "algorithm", "settings"]
        help_texts = {
            "name": _("Leave it empty to name the arm after what it shows."),
            "share": _("Against the other arms’ shares, which need not add up to 100."),
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["algorithm"] = self.instance.algorithm or f":{self.instance.shows}"

    def get_algorithms(self) -> Algorithms:
        """Returns those that can fill all of the test's placements."""
        placements = self.instance.experiment.placements.all()
        purposes = {Purpose(placement.purpose) for placement in placements} or {Purpose.FOR_YOU}
        algorithms = {}
        for name, algorithm in algorithms_for(next(iter(purposes))).items():
            if purposes <= set(algorithm.purposes):
                algorithms[name] = algorithm
        return algorithms

    def choices(self) -> list[tuple[str, Any, Any]]:
        """Returns the value, the title and the description of each choice."""
        choices = [(key, *texts) for key, texts in PLAIN_ARMS.items()]
        for name, algorithm in self.algorithms.items():
            choices.append((name, _(algorithm.title), _(algorithm.good_for)))
        return choices

    def clean(self) -> None:
        super().clean()
        choice = self.cleaned_data.get("algorithm", "")
        if choice in PLAIN_ARMS:
            del self.cleaned_data["algorithm"]
            self.instance.algorithm = ""
            self.instance.shows = choice.removeprefix(":")
            self.instance.settings = {}
        else:
            self.instance.shows = Arm.Shows.ALGORITHM
