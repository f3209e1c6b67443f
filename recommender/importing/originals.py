"""Keeps a mended row apart from the rows that its original file has stored."""

from django.db.models import Exists, Model, OuterRef, Q

from recommender.importing.lines import Line, Page
from recommender.importing.lookups import id_list
from recommender.models import Event, Refund, SharedRows


class Original:
    """The imports of the file that a mended file comes from. For any other file there are none."""

    def __init__(self, batches: list[int]) -> None:
        self.batches = batches

    def rows(self, model: type[Model]) -> Q:
        """Returns a filter for the rows that they added, or found stored."""
        shared = SharedRows.objects.filter(
            batch__in=self.batches,
            table=model._meta.model_name,
            first__lte=OuterRef("pk"),
            last__gte=OuterRef("pk"),
        )
        return Q(batch__in=self.batches) | Q(Exists(shared))

    def renumber(self, page: Page) -> None:
        """Gives a line that repeats one of the original's the fingerprint that it would have had there."""
        if self.batches:
            page.events = self._after_stored(page.events, Event)
            page.returns = self._after_stored(page.returns, Refund)

    def _after_stored(self, rows: list[tuple], model: type[Event | Refund]) -> list[tuple]:
        lines = [Line._make(row) for row in rows]
        stored = model.objects.filter(self.rows(model)).values_list("fingerprint", flat=True)
        while taken := set(stored.filter(fingerprint__in=id_list(line.fingerprint for line in lines))):
            for place, line in enumerate(lines):
                if line.fingerprint in taken:
                    lines[place] = line._replace(fingerprint=line.fingerprint + 1)
        return list(lines)
