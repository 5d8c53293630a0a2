"""Staff's pages for prompt sets."""

from django.contrib import messages
from django.contrib.admin.views.decorators import staff_member_required
from django.contrib.auth.decorators import permission_required
from django.core.exceptions import PermissionDenied
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from arena.errors import Refused
from judges import grades, versions
from tiltyard.models import PromptSet
from tiltyard.prompt_sets import running, status
from tiltyard.prompt_sets.forms import PlanForm


@staff_member_required
def index(request: HttpRequest) -> HttpResponse:
    form = PlanForm(request.POST, request.FILES) if request.method == "POST" else PlanForm()
    if form.is_bound and not request.user.has_perm("arena.add_dataset"):
        raise PermissionDenied
    if form.is_valid():
        try:
            prompt_set, remarks = form.save()
        except Refused as refusal:
            form.add_error(None, str(refusal))
        else:
            for remark in remarks:
                messages.info(request, remark)
            return redirect("prompt-set", prompt_set.pk)
    prompt_sets = PromptSet.objects.filter(dataset__ready=True).select_related("dataset").order_by("-pk")
    return render(
        request,
        "tiltyard/prompt_sets.html",
        {"form": form, "prompt_sets": prompt_sets},
        status=400 if form.is_bound else 200,
    )


@staff_member_required
def show(request: HttpRequest, pk: int) -> HttpResponse:
    prompt_set = get_object_or_404(PromptSet, pk=pk, dataset__ready=True)
    progress = status.of(prompt_set)
    context = {
        "prompt_set": prompt_set,
        "dataset": prompt_set.dataset,
        "status": progress,
        "is_finished": not (prompt_set.active or progress.problems) and status.is_finished(prompt_set),
        "reviews": prompt_set.dataset.votes.aggregate(votes=Count("pk"), voters=Count("voter", distinct=True)),
        "estimates": [] if prompt_set.active else status.estimates(prompt_set),
        "judges": [(judge, judge in running.judges_of(prompt_set)) for judge in versions.active_judges()],
        "graders": grades.graders(prompt_set.dataset),
    }
    return render(request, "tiltyard/prompt_set.html", context)


@require_POST
@permission_required("arena.add_dataset")
def control(request: HttpRequest, pk: int) -> HttpResponse:
    prompt_set = get_object_or_404(PromptSet, pk=pk, dataset__ready=True)
    if request.POST.get("do") == "start":
        running.start(prompt_set)
    elif request.POST.get("do") == "pause":
        running.pause(prompt_set)
    elif not prompt_set.active:
        chosen = versions.active_judges().filter(name__in=request.POST.getlist("judge"))
        if prompt_set.pairing == PromptSet.Pairing.SWISS and not chosen:
            raise Refused("A Swiss tournament pairs by the verdicts so far, so it needs a judge.")
        prompt_set.judges.set(chosen)
    return redirect("prompt-set", prompt_set.pk)
