"""The judges' pages."""

from typing import Any

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from arena.errors import NotFound
from arena.http import DatasetQuery
from arena.models import Dataset
from arena.text.translation import gettext
from judges import disagreements, grades, versions
from judges.models import Exam, JudgeJob
from judges.query import AgreementQuery, DisagreementQuery, latest_agreement
from ratings import reports
from ratings.downloads import PICTURES, PlotQuery

SLICES = {
    "category": gettext("Category"),
    "language": gettext("Language"),
    "turn": gettext("Turn"),
    "rating_gap": gettext("Rating gap"),
}


def judges_page(request: HttpRequest) -> HttpResponse:
    query = AgreementQuery.read(request.GET)
    latest = latest_agreement(query)
    workloads = _workloads(query["dataset"], detailed=request.user.is_staff)
    exams = [
        {"name": each.name, **each.result}
        for each in Exam.objects.filter(version__in=versions.active_judges().values("version"))
    ]
    context = {**query, "latest": latest, "report": latest.result, "workloads": workloads, "exams": exams}
    context["is_readable"] = query["dataset"].is_readable_by(request.user)
    return render(request, "judges/judges.html", {**context, "graders": grades.graders(query["dataset"])})


def judge_page(request: HttpRequest) -> HttpResponse:
    query, judge = _one_judge(request)
    if judge is None:
        return judges_page(request)
    slices = {SLICES[kind]: rows for kind, rows in judge["slices"].items() if len(rows) > 1}
    confusion = zip(("A", gettext("a tie"), "B"), judge["confusion"], strict=True)
    return render(
        request,
        "judges/judge.html",
        {
            **query,
            "judge": judge,
            "slices": slices.items(),
            "confusion": confusion,
            "is_readable": query["dataset"].is_readable_by(request.user),
        },
    )


def judge_plot(request: HttpRequest, filetype: str) -> HttpResponse:
    from judges.trust import plot  # Matplotlib takes half a second to import.

    _, judge = _one_judge(request)
    if not (judge and judge["leaderboard"]):
        raise NotFound(gettext("There are no voted battles with this judge's verdict to plot."))
    return HttpResponse(
        plot.draw(judge, theme=PlotQuery.read(request.GET)["theme"], filetype=filetype), PICTURES[filetype]
    )


def grades_page(request: HttpRequest) -> HttpResponse:
    dataset = DatasetQuery.read(request.GET)["dataset"]
    return render(request, "judges/grades.html", {"dataset": dataset, "latest": reports.latest("grades", dataset, {})})


def grades_picture(request: HttpRequest, filetype: str) -> HttpResponse:
    from judges import grades_plot

    report = reports.latest("grades", DatasetQuery.read(request.GET)["dataset"], {}).result or {"judges": []}
    for judge in (each for each in report["judges"] if each["judge"] == request.GET.get("judge")):
        drawn = grades_plot.draw(judge, theme=PlotQuery.read(request.GET)["theme"], filetype=filetype)
        return HttpResponse(drawn, PICTURES[filetype])
    raise NotFound(gettext("That judge has no grades here to plot."))


def disagreements_page(request: HttpRequest) -> HttpResponse:
    query = DisagreementQuery.read(request.GET)
    return render(request, "judges/disagreements.html", {**query, "page": disagreements.page(request.user, **query)})


def _one_judge(request: HttpRequest) -> tuple[dict[str, Any], dict[str, Any] | None]:
    """The judge is None while the report is being computed."""
    query, name = AgreementQuery.read(request.GET), request.GET.get("judge", "")
    if name not in versions.with_verdicts(query["dataset"]):
        raise NotFound(gettext("{name!r} has no verdicts in {dataset}.", name=name, dataset=query["dataset"]))
    report = latest_agreement(query).result or {"judges": []}
    return query, next((judge for judge in report["judges"] if judge["judge"] == name), None)


def _workloads(dataset: Dataset, *, detailed: bool) -> list[dict[str, Any]]:
    jobs = JudgeJob.objects.filter(battle__dataset=dataset).values_list("version", "failure")
    counts = {(version, failure): count for version, failure, count in jobs.annotate(Count("pk"))}
    return [
        {
            "judge": judge,
            "stoppage": judge.stoppage(detailed=detailed),
            "waiting": counts.get((judge.version_id, ""), 0),
            **{failure: counts.get((judge.version_id, failure), 0) for failure in JudgeJob.Failure.values},
        }
        for judge in versions.active_judges()
    ]
