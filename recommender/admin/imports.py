"""Upload a file, check what was understood, import it, and take it back.

The importer is loaded on first use, which keeps it out of every worker's start-up.
"""

from itertools import product
from typing import Any

from django.core.paginator import Paginator
from django.db import connections, transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import URLPattern
from django.utils.translation import gettext_lazy as _

from recommender.admin.import_forms import MAX_UPLOAD_MB, ROLES, OptionsForm, UploadForm
from recommender.admin.sections import Section, Tab, csv_response, may, section
from recommender.models.imports import Import

_PER_PAGE = 50


@section(Import)
class ImportSection(Section):
    tabs = (Tab(_("Imports"), "import_changelist", "view_import", 104, group=_("Data")),)

    def get_urls(self) -> list[URLPattern]:
        urls = [
            self.page("", self.listing, "import_changelist", "view_import"),
            self.page("add/", self.upload, "import_add", "add_import"),
            self.page("<int:pk>/check/", self.check_file, "import_check", "add_import"),
            self.page("<int:pk>/discard/", self.discard, "import_discard", "add_import", post=True),
            self.page("<int:pk>/", self.result, "import_change", "view_import"),
            self.page("<int:pk>/skipped/", self.skipped, "import_skipped", "view_import"),
            self.page("<int:pk>/undo/", self.undo, "import_undo", "delete_import"),
        ]
        # Under ATOMIC_REQUESTS, a preview would hold SQLite's lock and an import's own would not be seen.
        for url, alias in product(urls, connections):
            url.callback = transaction.non_atomic_requests(alias)(url.callback)
        return urls

    def listing(self, request: HttpRequest) -> HttpResponse:
        from recommender.importing import Report

        page = Paginator(Import.objects.all(), _PER_PAGE).get_page(request.GET.get("page"))
        rows = [(batch, Report(**batch.report)) for batch in page]
        return self._render(request, "list", _("Imports"), page=page, rows=rows)

    def upload(self, request: HttpRequest) -> HttpResponse:
        from recommender.importing import uploads

        form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
        if form.is_valid():
            batch = uploads.keep(form.cleaned_data["file"], request.user.get_username())
            return self.redirect("import_check", batch.pk)
        return self._render(request, "upload", _("Import a file"), form=form, limit=MAX_UPLOAD_MB)

    def check_file(self, request: HttpRequest, pk: int) -> HttpResponse:
        from recommender.importing import Options, uploads
        from recommender.importing.preview import preview

        batch = get_object_or_404(Import, pk=pk)
        if not batch.can_start:
            return self.result(request, pk)
        form = OptionsForm(request.POST or None, options=batch.options)
        if form.is_valid():
            batch.note(options=form.options(), error="")
            if "import" in request.POST and uploads.start(batch) and batch.status != Import.Status.FAILED:
                self.log_addition(request, batch, str(_("Imported the file.")))
            return self.redirect("import_check", pk)
        with uploads.on_disk(batch) as path:
            found = preview(path, Options(**batch.options))
        form.offer(found.report.header, found.report.columns)
        return self._render(request, "check", batch.name, batch=batch, form=form, preview=found)

    def discard(self, request: HttpRequest, pk: int) -> HttpResponse:
        if (batch := get_object_or_404(Import, pk=pk)).can_start:
            batch.delete()
        return self.redirect("import_add")

    def result(self, request: HttpRequest, pk: int) -> HttpResponse:
        from recommender.importing import Report, uploads

        batch = get_object_or_404(Import, pk=pk)
        uploads.look_after(batch)
        report = Report(**batch.report)
        columns = [
            (label, report.header[report.columns[role]])
            for role, label in ROLES.items()
            if role in report.columns
        ]
        return self._render(request, "result", batch.name, batch=batch, report=report, columns=columns)

    def skipped(self, request: HttpRequest, pk: int) -> HttpResponse:
        from recommender.importing import uploads

        return csv_response(f"skipped-{pk}.csv", uploads.skipped_rows(get_object_or_404(Import, pk=pk)))

    def undo(self, request: HttpRequest, pk: int) -> HttpResponse:
        from recommender.importing import Report, uploads

        batch = get_object_or_404(Import, pk=pk)
        if request.method != "POST" and batch.status == Import.Status.DONE:
            return self._render(
                request, "undo", _("Undo this import?"), batch=batch, report=Report(**batch.report)
            )
        if request.method == "POST" and uploads.start_undoing(batch):
            self.log_change(request, batch, str(_("Undid the import.")))
        return self.redirect("import_change", pk)

    def _render(self, request: HttpRequest, name: str, title: Any, **context: Any) -> HttpResponse:
        rights = {f"may_{verb}": may(request, f"{verb}_import") for verb in ("add", "delete", "view")}
        return self.render(request, f"imports/{name}.html", title, **rights, **context)
