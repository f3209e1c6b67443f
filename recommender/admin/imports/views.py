from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext_lazy as _

from recommender.admin.base import Section
from recommender.admin.downloads import csv_response
from recommender.admin.imports.forms import MAX_UPLOAD_MB, ROLES, OptionsForm, UploadForm
from recommender.admin.permissions import may
from recommender.importing import Options, Report, uploads
from recommender.importing.errors import UndoError
from recommender.importing.preview import preview
from recommender.importing.undoing import check_undoable
from recommender.models import Import

_PER_PAGE = 50


def changelist(section: Section, request: HttpRequest) -> HttpResponse:
    page = Paginator(Import.objects.all(), _PER_PAGE).get_page(request.GET.get("page"))
    rows = [(batch, Report(**batch.report)) for batch in page]
    return _render(section, request, "list", _("Imports"), page=page, rows=rows)


def upload(section: Section, request: HttpRequest) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        batch = uploads.keep(form.cleaned_data["file"], request.user.get_username())
        return section.redirect("import_check", batch.pk)
    return _render(section, request, "upload", _("Import a file"), form=form, limit=MAX_UPLOAD_MB)


def check_file(section: Section, request: HttpRequest, pk: int) -> HttpResponse:
    batch = get_object_or_404(Import, pk=pk)
    if not (batch.can_start and _may_see_cells(request, batch)):
        return result(section, request, pk)
    form = OptionsForm(request.POST or None, options=batch.options)
    if form.is_valid():
        batch.note(options=form.options(), error="")
        if "import" in request.POST and uploads.start(batch) and batch.status != Import.Status.FAILED:
            section.log_addition(request, batch, str(_("Imported the file.")))
        return section.redirect("import_check", pk)
    with uploads.on_disk(batch) as path:
        found = preview(path, Options(**batch.options))
    form.offer(found.report.header, found.report.columns)
    form.ask(found.report.statuses)
    return _render(section, request, "check", batch.name, batch=batch, form=form, preview=found)


def discard(section: Section, request: HttpRequest, pk: int) -> HttpResponse:
    if (batch := get_object_or_404(Import, pk=pk)).can_start:
        batch.delete()
    return section.redirect("import_add")


def result(section: Section, request: HttpRequest, pk: int) -> HttpResponse:
    batch = get_object_or_404(Import, pk=pk)
    uploads.clean_up_if_killed(batch)
    report = Report(**batch.report)
    columns = [
        (label, report.header[report.columns[role]])
        for role, label in ROLES.items()
        if role in report.columns
    ]
    context = {"report": report, "columns": columns, "hides_cells": not _may_see_cells(request, batch)}
    return _render(section, request, "result", batch.name, batch=batch, **context)


def skipped(section: Section, request: HttpRequest, pk: int) -> HttpResponse:
    batch = get_object_or_404(Import, pk=pk)
    if not _may_see_cells(request, batch):
        raise PermissionDenied
    return csv_response(f"skipped-{pk}.csv", uploads.skipped_rows(batch))


def undo(section: Section, request: HttpRequest, pk: int) -> HttpResponse:
    batch = get_object_or_404(Import, pk=pk)
    try:
        check_undoable(batch)
    except UndoError as error:
        messages.error(request, str(error))
        return section.redirect("import_change", pk)
    if request.method != "POST" and batch.status == Import.Status.DONE:
        return _render(
            section, request, "undo", _("Undo this import?"), batch=batch, report=Report(**batch.report)
        )
    if request.method == "POST" and uploads.start_undoing(batch):
        section.log_change(request, batch, str(_("Undid the import.")))
    return section.redirect("import_change", pk)


def _may_see_cells(request: HttpRequest, batch: Import) -> bool:
    """Whether this member of staff may see what a file holds, which is customers' data.

    Its uploader may. Anyone else needs the permissions that would show the same rows once they are stored.
    """
    if may(request, "add_import") and batch.author == request.user.get_username():
        return True
    columns = Report(**batch.report).columns  # empty until the file is imported
    may_hold_ratings = not columns or "rating" in columns or "review" in columns
    return may(request, "view_event") and (may(request, "view_rating") or not may_hold_ratings)


def _render(section: Section, request: HttpRequest, name: str, title: Any, **context: Any) -> HttpResponse:
    rights = {f"may_{verb}": may(request, f"{verb}_import") for verb in ("add", "delete", "view")}
    return section.render(request, f"imports/{name}.html", title, **rights, **context)
