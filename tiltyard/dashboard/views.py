"""The dashboard's page."""

from django.contrib.admin.views.decorators import staff_member_required
from django.contrib.auth.decorators import permission_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from arena import access
from arena.limits import queue
from arena.models import Endpoint, Flag, Policy, Vote
from arena.models.datasets import new_key
from tiltyard.dashboard import figures


@staff_member_required
def show(request: HttpRequest) -> HttpResponse:
    policy, days, models = Policy.current(), figures.days(), figures.models()
    judges = figures.judges()
    generating, queued = queue.lengths()
    context = {
        "policy": policy,
        "days": days,
        "models": models,
        "judges": judges,
        "lacks_prices": any(not row["priced"] for row in models + [row for row in judges if row["judge"].endpoint_id]),
        "has_endpoint": Endpoint.objects.exists(),
        "has_votes": Vote.everything.filter(imported_by=None).exists(),
        "warnings": figures.warnings(policy, days, models),
        "queued": queued,
        "generating": generating,
        "flags": Flag.objects.filter(dismissed=False).count(),
        "invite": request.build_absolute_uri(access.invite_link(policy)),
    }
    return render(request, "tiltyard/dashboard.html", context)


@require_POST
@permission_required("arena.change_policy")
def replace_invite(request: HttpRequest) -> HttpResponse:
    Policy.objects.update(invite_key=new_key())
    return redirect("dashboard")
