"""The forms of a test and of an arm."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from recommender.admin.algorithms import algorithms_for
from recommender.admin.config_forms import AlgorithmConfigForm
from recommender.admin.fields import time_input
from recommender.engine.terms import Purpose
from recommender.experiments import lifecycle
from recommender.models import Arm, Experiment

# An arm's one choice is among these and the algorithms. The colon keeps the two kinds apart.
PLAIN_ARMS = {
    f":{Arm.Shows.NOTHING}": (
        Arm.Shows.NOTHING.label,
        _("The widget is left out. The rest of the page stays."),
    ),
    f":{Arm.Shows.CURRENT}": (Arm.Shows.CURRENT.label, _("Each placement’s own algorithm, as of the start.")),
    f":{Arm.Shows.BEST_SELLERS}": (Arm.Shows.BEST_SELLERS.label, _("What sells now, the same for everyone.")),
}


class ExperimentForm(forms.ModelForm):
    class Meta:
        model = Experiment
        fields = ["name", "placements", "method", "metric", "target", "starts", "ends"]
        widgets = {
            "placements": forms.CheckboxSelectMultiple,
            "method": forms.RadioSelect,
            "starts": time_input(),
            "ends": time_input(),
        }
        help_texts = {
            "placements": _("To learn what recommendations are worth in all, tick every one in use.")
        }

    def __init__(self, data: Any, experiment: Experiment | None) -> None:
        super().__init__(data, instance=experiment)
        placements: Any = self.fields["placements"]
        placements.label_from_instance = lambda one: f"{_(one.title)} ({one.slug})" if one.title else one.slug
        if self.instance.launched:
            is_over = self.instance.state == Experiment.State.FINISHED
            open_fields = ["name"] if is_over else ["name", "target", "ends"]
            self.fields = {name: self.fields[name] for name in open_fields}

    def clean(self) -> None:
        super().clean()
        if "ends" in self.cleaned_data:
            start, end = self.cleaned_data.get("starts", self.instance.starts), self.cleaned_data["ends"]
            clashes = lifecycle.clashes(self.instance, start, end) if self.instance.launched else ()
            for problem in (*lifecycle.date_problems(start, end), *clashes):
                self.add_error("ends", problem)


class ArmForm(AlgorithmConfigForm):
    class Meta:
        model = Arm
        fields = ["name", "share"]
        help_texts = {
            "name": _("Leave it empty to name the arm after what it shows."),
            "share": _("Against the other arms’ shares, which need not add up to 100."),
        }

    def __init__(self, data: Any, arm: Arm) -> None:
        purposes = {Purpose(one.purpose) for one in arm.experiment.placements.all()} or {Purpose.FOR_YOU}
        able = algorithms_for(next(iter(purposes)))
        algorithms = {name: one for name, one in able.items() if purposes <= set(one.purposes)}
        super().__init__(data, arm, algorithms, [(key, label) for key, (label, _about) in PLAIN_ARMS.items()])
        self.fields["algorithm"].initial = arm.algorithm or f":{arm.shows}"

    def choices(self) -> list[tuple[str, Any, Any]]:
        """The value, title and description of each."""
        plain = [(key, *texts) for key, texts in PLAIN_ARMS.items()]
        return plain + [(name, _(one.title), _(one.good_for)) for name, one in self.algorithms.items()]

    def clean(self) -> None:
        super().clean()
        choice, arm = self.cleaned_data.get("algorithm", ""), self.instance
        if choice in PLAIN_ARMS:
            arm.shows, arm.algorithm, arm.settings = choice.removeprefix(":"), "", {}
        else:
            arm.shows = Arm.Shows.ALGORITHM
