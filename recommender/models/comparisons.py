from typing import Any

from django.db import models
from django.utils.translation import gettext_lazy as _

from recommender.core.algorithm_config import AlgorithmConfig


def default_counts() -> list[int]:
    return [5, 10, 20]


class Comparison(models.Model):
    """How some algorithms did on the shop's latest history. docs/evaluation.md describes `result`."""

    run = models.OneToOneField("recommender.Run", models.SET_NULL, null=True, related_name="comparison")
    counts = models.JSONField(default=default_counts)  # the lengths of list that are measured
    result = models.JSONField(default=dict)
    finished = models.DateTimeField(_("finished"), null=True)

    class Meta:
        ordering = ["-pk"]
        verbose_name = _("comparison")
        verbose_name_plural = _("comparisons")

    def __str__(self) -> str:
        return _("Comparison %(number)s") % {"number": self.pk}

    @classmethod
    def latest(cls) -> "Comparison | None":
        return cls.objects.exclude(finished=None).first()

    def configs(self) -> dict[str, AlgorithmConfig]:
        """Returns what was compared, by the key that the result gives it."""
        configs = {}
        for key, entry in self.result["algorithms"].items():
            configs[key] = AlgorithmConfig(entry.get("algorithm", key), entry.get("settings", {}))
        return configs

    def leaderboard(self, purpose: str, count: int) -> list[dict[str, Any]]:
        """A row for each algorithm that was measured on the purpose, the best NDCG first."""
        rows = [
            {"name": name, "title": entry["title"], "train_seconds": entry["train_seconds"]}
            | {"milliseconds": lists["milliseconds"], **lists["at"][str(count)]}
            for name, entry in self.result["algorithms"].items()
            if (lists := entry["lists"].get(purpose))
        ]
        return sorted(rows, key=lambda row: -row["ndcg"]["mean"])
