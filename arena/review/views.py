"""The review page, and the operator's choice of who may review what."""

from typing import Any

from django import forms
from django.contrib.auth.decorators import permission_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from arena import voters
from arena.access import invite_link
from arena.errors import Refused
from arena.http import DatasetQuery
from arena.models import Dataset, Policy, Winner
from arena.models.datasets import new_key
from arena.review import access, ballots
from arena.text.translation import gettext


class ReviewersForm(forms.ModelForm):
    class Meta:
        model = Dataset
        fields = ["reviewers", "second_vote_share"]


def review_page(request: HttpRequest) -> HttpResponse:
    voters.of(request)
    if "dataset" not in request.GET:
        return _index(request)
    dataset = DatasetQuery.read(request.GET)["dataset"]
    if "key" in request.GET:
        access.accept_key(request, dataset, request.GET["key"])
        return redirect(reverse("review", query={"dataset": dataset.name}))
    if request.user.is_staff and dataset.reviewers == Dataset.Reviewers.NOBODY:
        return _index(request)
    access.check(request, dataset)
    context = {"dataset": dataset, "choices": Winner, "max_comment_chars": ballots.MAX_COMMENT_CHARS}
    return render(request, "arena/review.html", context)


def _index(request: HttpRequest) -> HttpResponse:
    datasets = list(access.open_to(request))
    if not request.user.has_perm("arena.change_dataset"):
        if len(datasets) == 1:
            return redirect(reverse("review", query={"dataset": datasets[0].name}))
        return render(request, "arena/review_index.html", {"datasets": datasets})
    settings = [
        (each, ReviewersForm(instance=each, auto_id=False), request.build_absolute_uri(link_to(each)))
        for each in Dataset.objects.all()
    ]
    return render(request, "arena/review_index.html", {"datasets": datasets, "settings": settings})


@require_POST
@permission_required("arena.change_dataset")
def open_to(request: HttpRequest) -> HttpResponse:
    form = ReviewersForm(request.POST, instance=DatasetQuery.read(request.POST)["dataset"])
    if not form.is_valid():
        raise Refused(gettext("Choose who may review, and a share from 0 to 1."))
    # Closing it ends the link for good.
    key = {} if form.cleaned_data["reviewers"] == Dataset.Reviewers.LINK else {"review_key": new_key()}
    Dataset.objects.filter(pk=form.instance.pk).update(**form.cleaned_data, **key)
    return redirect("review")


def link_to(dataset: Dataset) -> str:
    link = reverse("review", query={"dataset": dataset.name, "key": dataset.review_key})
    policy = Policy.current()
    return invite_link(policy, then=link) if policy.access == Policy.Access.INVITE else link


def in_navigation(request: HttpRequest) -> dict[str, Any]:
    return {"review_is_open": lambda: access.open_to(request).exists()}
