"""Deletes an uploaded file that waits to be imported, once someone in it has been erased.

The file is not edited, since writing a workbook or an export again could change what its other rows mean.
Its owner uploads it again, and the import then leaves the erased person out.
"""

from collections.abc import Collection

from django.db.models import Max, QuerySet, Sum
from django.db.models.functions import Length
from django.utils.translation import gettext as _

from recommender.identity.addresses import address_digest
from recommender.identity.file_customers import account_id_alias, file_alias
from recommender.identity.opt_outs import erasures_since
from recommender.models import Import, OptOut, Watermark, Withdrawal

_WATERMARK = "uploads checked"
_SMALL_BYTES = 200_000


def discard_small_uploads() -> None:
    """Checks the uploads that are quick enough to read during a request. Pruning sees to the others."""
    for upload in _waiting_uploads(max_bytes=_SMALL_BYTES):
        _discard_if_erased(upload)


def discard_uploads() -> int:
    """Checks all waiting uploads, once after each erasure, and returns how many it deleted."""
    last_withdrawal = Withdrawal.objects.aggregate(last=Max("time"))["last"]
    if last_withdrawal is None or last_withdrawal == Watermark.read(_WATERMARK):
        return 0
    discarded = sum(_discard_if_erased(upload) for upload in _waiting_uploads())
    Watermark.write(_WATERMARK, last_withdrawal)
    return discarded


def _waiting_uploads(max_bytes: int | None = None) -> QuerySet[Import]:
    uploads = Import.objects.filter(status__in=[Import.Status.UPLOADED, Import.Status.FAILED])
    with_file = uploads.annotate(size=Sum(Length("pieces__data"))).filter(size__gt=0)
    if max_bytes is None:
        return with_file
    return with_file.filter(size__lte=max_bytes)


def _discard_if_erased(upload: Import) -> bool:
    erased = erasures_since(upload.created)
    if not (erased and _may_name(upload, erased)):
        return False
    message = _(
        "The file was deleted, as it may hold rows of a customer who has been erased since. "
        "Upload it again, and their rows will be left out."
    )
    if not upload.move(Import.Status.FAILED, error=message):
        return False  # its import has just begun, and deletes it
    upload.pieces.all().delete()
    return True


def _may_name(upload: Import, digests: Collection[str]) -> bool:
    """Whether the file names a customer who has one of these digests, or cannot be read to tell."""
    from recommender.importing import FileError
    from recommender.importing.uploads import customer_cells

    try:
        for cell in customer_cells(upload):
            names = (cell, file_alias(cell), account_id_alias(cell))
            if address_digest(cell) in digests or any(OptOut.digest_of(name) in digests for name in names):
                return True
    except FileError:
        return True
    return False
