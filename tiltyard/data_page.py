"""The data page: downloads, and for staff also uploads, publishing and removal."""

from django.contrib import messages
from django.contrib.auth.decorators import permission_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from arena.http import DatasetQuery
from arena.models import Dataset
from arena.text.translation import gettext
from judges import versions
from tiltyard.exports.layouts import LAYOUTS
from tiltyard.imports import removal
from tiltyard.imports.forms import UploadForm
from tiltyard.models import Upload

SHOWN_UPLOADS = 5


def show(request: HttpRequest, form: UploadForm | None = None) -> HttpResponse:
    dataset = DatasetQuery.read(request.GET)["dataset"]
    if not dataset.is_readable_by(request.user):
        return render(request, "tiltyard/data_private.html", {"dataset": dataset}, status=403)
    uploads = list(Upload.objects.order_by("-pk")[:SHOWN_UPLOADS]) if request.user.is_staff else []
    context = {
        "dataset": dataset,
        "votes": dataset.count_votes(),
        "layouts": LAYOUTS,
        "judges": list(versions.with_verdicts(dataset)),
        "form": form or UploadForm(label_suffix=""),
        "uploads": uploads,
        "uploads_state": ",".join(f"{each.pk}{each.stage}{each.done}" for each in uploads),
    }
    return render(request, "tiltyard/data.html", context, status=400 if form else 200)


@require_POST
@permission_required("arena.add_dataset")
def upload(request: HttpRequest) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES, label_suffix="")
    if not form.is_valid():
        return show(request, form)
    form.save()
    return redirect(reverse("data", fragment="imports"))


@require_POST
@permission_required("arena.change_dataset")
def publish(request: HttpRequest) -> HttpResponse:
    dataset = DatasetQuery.read(request.POST)["dataset"]
    Dataset.objects.filter(pk=dataset.pk).update(published=request.POST.get("published") == "yes")
    return redirect(reverse("data", query={"dataset": dataset.name}))


@require_POST
@permission_required("arena.delete_dataset")
def remove(request: HttpRequest) -> HttpResponse:
    dataset = DatasetQuery.read(request.POST)["dataset"]
    removal.hide(dataset)
    messages.info(request, gettext("Removed {dataset}.", dataset=dataset))
    return redirect("data")
