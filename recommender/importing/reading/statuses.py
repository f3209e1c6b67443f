"""What an order's status means. A word counts only as a whole, and one that we do not know is asked about."""

from collections import Counter
from collections.abc import Iterable, Mapping

from django.utils.translation import gettext as _

from recommender.importing.errors import FileError, printable
from recommender.importing.options import Meaning
from recommender.importing.reading.formats import Format
from recommender.importing.reading.headers import PAID_FLAGS
from recommender.importing.reading.words import is_blank
from recommender.importing.report import StatusCount
from recommender.importing.tables import Row, plain
from recommender.models import Import

STATUS_ROLES = "status", "payment_status", "line_status"

_MOST_LISTED = 50

# Words that mean the same in every shop. "Open", "new" and "closed" do not.
_COMMON = {
    Meaning.PAID: """
        paid, payment accepted, payment received, captured, settled, succeeded, success, successful,
        complete, completed, processing, processed, confirmed, invoiced, fulfilled, shipped, dispatched,
        despatched, sent, in transit, delivered, collected, picked up, partially shipped, partially fulfilled,
        partially refunded, partially returned, approved, published, yes, true,
        bezahlt, abgeschlossen, in bearbeitung, versandt, versendet, geliefert, zugestellt,
        payé, payée, paiement accepté, terminé, terminée, expédié, expédiée, livré, livrée,
        pagado, pago aceptado, completado, enviado, entregado,
        pagato, completato, spedito, consegnato, betaald, afgerond, verzonden""",
    Meaning.UNPAID: """
        unpaid, not paid, pending, pending payment, payment pending, awaiting payment, on hold, hold, failed,
        payment failed, payment error, declined, expired, draft, trash, spam, rejected, unapproved,
        not approved, abandoned, fraud, no, false,
        unbezahlt, zahlung ausstehend, in wartestellung, fehlgeschlagen,
        en attente, en attente de paiement, erreur de paiement, échoué, échouée,
        pendiente, pendiente de pago, en espera, fallido""",
    Meaning.CANCELLED: """
        cancelled, canceled, refunded, fully refunded, returned, void, voided, reversed, chargeback,
        storniert, erstattet, rückerstattet, retourniert, abgebrochen,
        annulé, annulée, remboursé, remboursée, cancelado, reembolsado,
        annullato, rimborsato, geannuleerd, terugbetaald""",
}


def status_key(word: str) -> str:
    """Returns a status in one spelling: "wc-on-hold" and "On hold" are the same, but 1 and -1 are not."""
    word = word.strip()
    if any(character.isalpha() for character in word):
        return plain(word.removeprefix("wc-"))
    return word


def _by_key(words: Mapping[Meaning, str]) -> dict[str, str]:
    meanings = {}
    for meaning, listed in words.items():
        for word in filter(None, listed.split(",")):
            meanings[status_key(word)] = meaning.value
    return meanings


COMMON_STATUSES = _by_key(_COMMON)
FLAGS = _by_key({Meaning.PAID: "1, t, y", Meaning.UNPAID: "0, f, n"})  # known only under "Paid"


class Statuses:
    """The meanings that hold for one file."""

    def __init__(self, form: Format, answers: Mapping[str, str], column_names: list[str]) -> None:
        for meaning in answers.values():
            if meaning not in Meaning.values:
                raise FileError(_("“%s” is not paid, unpaid or cancelled.") % printable(meaning), "statuses")
        own = {Meaning.PAID: form.paid, Meaning.UNPAID: form.unpaid, Meaning.CANCELLED: form.cancelled}
        self._meanings = COMMON_STATUSES | _earlier_answers(column_names) | _by_key(own)
        if all(plain(name) in PAID_FLAGS for name in column_names):
            self._meanings |= FLAGS
        self._meanings |= {status_key(word): meaning for word, meaning in answers.items()}

    def meaning(self, cells: Iterable[str]) -> str:
        """Returns what a row's statuses come to. It is paid only if none of them says otherwise."""
        meanings = {self._meanings.get(status_key(cell)) for cell in cells if not is_blank(cell)}
        if Meaning.CANCELLED in meanings:
            return Meaning.CANCELLED
        return Meaning.PAID if meanings <= {Meaning.PAID} else Meaning.UNPAID

    def count(
        self, rows: Iterable[Row], header: list[str], places: list[int], product: int
    ) -> list[StatusCount]:
        """Counts the statuses of the rows that name a product. The unknown come first."""
        if not places:
            return []
        cells: Counter[tuple[int, str]] = Counter()
        for _line, row in rows:
            if len(row) == len(header) and not is_blank(row[product]):
                cells.update((place, row[place]) for place in places)
        counts: dict[str, StatusCount] = {}
        for (place, word), number in cells.most_common():
            if is_blank(word):
                continue
            key = status_key(word)
            first = StatusCount(printable(header[place]), word.strip()[:200], 0, self._meanings.get(key, ""))
            count = counts.get(key, first)
            counts[key] = count._replace(rows=count.rows + number)
        return sorted(counts.values(), key=lambda count: bool(count.meaning))[:_MOST_LISTED]


def ask_about_unknown(counts: list[StatusCount]) -> None:
    """Raises `FileError`, with all the words found, if any of them has no meaning yet."""
    columns = dict.fromkeys(count.column for count in counts if not count.meaning)
    if not columns:
        return
    lines = [_("Some statuses in “%s” are not known.") % "”, “".join(columns)]
    for count in counts:
        lines.append(f"  {printable(count.word)} ({count.rows:,}): {count.meaning or '?'}")
    raise FileError("\n".join([*lines, ""]), "statuses")


def _earlier_answers(column_names: list[str]) -> dict[str, str]:
    """Returns the answers of the imports that stand, so that undoing one forgets its answers too."""
    answers: dict[str, str] = {}
    if not column_names:
        return answers
    imports = Import.objects.filter(status=Import.Status.DONE).order_by("changed")
    for given, header in imports.values_list("options__statuses", "report__header"):
        for word, meaning in (given or {}).items():
            # State 5 means something only in the system that it came from.
            if any(character.isalpha() for character in word) or set(column_names) <= set(header):
                answers[status_key(word)] = meaning
    return answers
