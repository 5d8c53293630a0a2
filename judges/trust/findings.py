"""Says in plain sentences what a judge's figures mean."""

from typing import Any

from arena.text.translation import gettext
from judges.trust.biases import MIN_VOTES

LOW_CONSISTENCY = 0.7
LOW_KAPPA = 0.15

Finding = dict[str, Any]


def of(judge: dict[str, Any]) -> list[Finding]:
    ranking = _ranking(judge["leaderboard"]) if judge["with_ties"]["total"] >= MIN_VOTES else None
    found = [_agreement(judge), *_biases(judge), ranking, _failures(judge)]
    return [each for each in found if each]


def _finding(topic: str, text: str, *, warning: bool = False) -> Finding:
    return {"topic": topic, "text": text, "warning": warning}


def _agreement(judge: dict[str, Any]) -> Finding:
    votes, decisive, peers = judge["with_ties"]["total"], judge["without_ties"], judge["beside_humans"]
    if votes < MIN_VOTES:
        return _finding(
            "agreement",
            gettext("There are too few votes to say how far it agrees with people: {votes} so far.", votes=votes),
        )
    if decisive["total"] < MIN_VOTES:
        text = gettext(
            "It and the voter both named a winner on only {total} of {votes:,} votes.",
            total=decisive["total"],
            votes=votes,
        )
        return _finding("agreement", text, warning=judge["kappa"] is not None and judge["kappa_upper"] < 2 * LOW_KAPPA)
    rate = gettext("When both name a winner, it sides with the voter {rate:.0%} of the time.", **decisive)
    if decisive["lower"] <= 0.5 or (judge["kappa"] is not None and judge["kappa_upper"] < LOW_KAPPA):
        sure = decisive["upper"] < 0.65 or (judge["kappa_upper"] or 0) < LOW_KAPPA
        verdict = (
            gettext("That is little or no better than chance.") if sure else gettext("That could still be chance.")
        )
        return _finding("agreement", f"{rate} {verdict}", warning=sure)
    if not peers:
        return _finding(
            "agreement",
            rate + " " + gettext("Too few battles have two votes to compare that with how often people agree."),
        )
    ours, theirs = peers["judge"], peers["humans"]
    apart = abs(ours["rate"] - theirs["rate"]) > max(
        0.04, ((ours["upper"] - ours["lower"]) ** 2 + (theirs["upper"] - theirs["lower"]) ** 2) ** 0.5 / 2
    )
    if not apart:
        text = gettext("It agrees with people about as often as they agree with each other")
    elif ours["rate"] > theirs["rate"]:
        text = gettext("It agrees with people more often than they agree with each other")
    else:
        text = gettext("It agrees with people less often than they agree with each other")
    text += gettext(
        ": {ours:.0%} against {theirs:.0%}, ties aside, on battles with two votes.",
        ours=ours["rate"],
        theirs=theirs["rate"],
    )
    return _finding("agreement", text, warning=apart and ours["rate"] < theirs["rate"])


def _biases(judge: dict[str, Any]) -> list[Finding]:
    found, position = [], judge["position"]
    if position["biased"]:
        rate = position["first"]["rate"]
        if rate > 0.5:
            text = gettext("It picks the first reply {rate:.0%} of the time.", rate=rate)
        else:
            text = gettext("It picks the second reply {rate:.0%} of the time.", rate=1 - rate)
        found.append(_finding("position", text, warning=True))
    consistency = position["consistency"]
    if consistency["total"] and consistency["upper"] < LOW_CONSISTENCY:
        text = gettext(
            "It changes its mind on {rate:.0%} of battles when the replies are swapped.", rate=1 - consistency["rate"]
        )
        found.append(_finding("consistency", text, warning=True))
    for topic, trait in (
        ("length", gettext("the longer reply")),
        ("family", gettext("its own {family_name} family", **judge)),
    ):
        if (bias := judge[topic]) and bias["suspected"]:
            ours, theirs = (bias[who]["rate"] or 0 for who in ("judge", "humans"))
            if bias["excess"]["value"] > 0:
                text = gettext("It favours {trait} more than people do", trait=trait)
            else:
                text = gettext("It favours {trait} less than people do", trait=trait)
            text += gettext(": {ours:.0%} of its picks against {theirs:.0%} of theirs.", ours=ours, theirs=theirs)
            doubt = "" if bias["biased"] else " " + gettext("Being surer of the stronger models could explain that.")
            found.append(_finding(topic, text + doubt, warning=bias["biased"]))
    baseline, decisive = judge["length"] and judge["length"]["humans"], judge["without_ties"]
    if baseline and decisive["total"] >= MIN_VOTES and decisive["upper"] < (baseline["lower"] or 0):
        text = gettext(
            "Always choosing the longer reply would agree with people more often: {rate:.0%}.", rate=baseline["rate"]
        )
        found.append(_finding("baseline", text, warning=True))
    return found


def _ranking(leaderboard: dict[str, Any] | None) -> Finding | None:
    if not leaderboard or leaderboard["spearman"] is None:
        return None
    count, correlation = len(leaderboard["models"]), leaderboard["spearman"]
    text = gettext(
        "Its ranking of {count} models has a correlation of {correlation:.2f} with the people's.",
        count=count,
        correlation=correlation,
    )
    for row in leaderboard["misjudged"][:1]:
        if row["overrated_by"] > 0:
            errs = gettext("It errs most on {model}, which it overrates by {points:.0f} points.")
        else:
            errs = gettext("It errs most on {model}, which it underrates by {points:.0f} points.")
        text += " " + errs.format(model=row["model"], points=abs(row["overrated_by"]))
    return _finding("ranking", text)


def _failures(judge: dict[str, Any]) -> Finding | None:
    failed = judge["failures"]["unreadable"] + judge["failures"]["error"]
    if failed < max(3, 0.05 * (failed + judge["verdicts"])):
        return None
    return _finding(
        "failures",
        gettext("It failed on {failed:,} battles, which these figures leave out.", failed=failed),
        warning=True,
    )
