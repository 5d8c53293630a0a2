"""Says in plain sentences what a judge's figures mean."""

from typing import Any

from judges.trust.biases import MIN_VOTES

LOW_CONSISTENCY = 0.7
LOW_KAPPA = 0.15

Finding = dict[str, Any]


def of(judge: dict[str, Any]) -> list[Finding]:
    found = [_agreement(judge), *_biases(judge), _ranking(judge["leaderboard"]), _failures(judge)]
    return [each for each in found if each]


def _finding(topic: str, text: str, *, warning: bool = False) -> Finding:
    return {"topic": topic, "text": text, "warning": warning}


def _agreement(judge: dict[str, Any]) -> Finding:
    votes, decisive, peers = judge["with_ties"]["total"], judge["without_ties"], judge["beside_people"]
    if votes < MIN_VOTES:
        return _finding("agreement", f"There are too few votes to say how far it agrees with people: {votes} so far.")
    if decisive["total"] < MIN_VOTES:
        text = f"It and the voter both named a winner on only {decisive['total']} of {votes:,} votes."
        return _finding("agreement", text, warning=judge["kappa"] is not None and judge["kappa_upper"] < 2 * LOW_KAPPA)
    rate = f"When both name a winner, it sides with the voter {decisive['rate']:.0%} of the time"
    if decisive["lower"] <= 0.5 or (judge["kappa"] is not None and judge["kappa_upper"] < LOW_KAPPA):
        sure = decisive["upper"] < 0.65 or (judge["kappa_upper"] or 0) < LOW_KAPPA
        verdict = "That is little or no better than chance." if sure else "That could still be chance."
        return _finding("agreement", f"{rate}. {verdict}", warning=sure)
    if not peers:
        return _finding(
            "agreement", f"{rate}. Too few battles have two votes to say how often people agree with each other."
        )
    ours, theirs = peers["judge"], peers["people"]
    apart = abs(ours["rate"] - theirs["rate"]) > max(
        0.04, ((ours["upper"] - ours["lower"]) ** 2 + (theirs["upper"] - theirs["lower"]) ** 2) ** 0.5 / 2
    )
    how = (
        "about as often as" if not apart else "more often than" if ours["rate"] > theirs["rate"] else "less often than"
    )
    figures = f"{ours['rate']:.0%} against {theirs['rate']:.0%}, ties aside"
    text = f"It agrees with people {how} they agree with each other: {figures}."
    return _finding("agreement", text, warning=apart and ours["rate"] < theirs["rate"])


def _biases(judge: dict[str, Any]) -> list[Finding]:
    found, position = [], judge["position"]
    if position["biased"]:
        rate = position["first"]["rate"]
        which = f"first reply {rate:.0%}" if rate > 0.5 else f"second reply {1 - rate:.0%}"
        found.append(_finding("position", f"It picks the {which} of the time.", warning=True))
    consistency = position["consistency"]
    if consistency["total"] and consistency["upper"] < LOW_CONSISTENCY:
        text = f"It changes its mind on {1 - consistency['rate']:.0%} of battles when the replies are swapped."
        found.append(_finding("consistency", text, warning=True))
    for topic, trait in (("length", "the longer reply"), ("family", f"its own {judge['family_name']} family")):
        if (bias := judge[topic]) and bias["suspected"]:
            ours, theirs = (bias[who]["rate"] or 0 for who in ("judge", "people"))
            how = "more" if bias["excess"]["value"] > 0 else "less"
            text = f"It favours {trait} {how} than people do: {ours:.0%} of its picks against {theirs:.0%} of theirs."
            doubt = "" if bias["biased"] else " Being surer of the stronger models could explain that."
            found.append(_finding(topic, text + doubt, warning=bias["biased"]))
    baseline, decisive = judge["length"] and judge["length"]["people"], judge["without_ties"]
    if baseline and decisive["total"] >= MIN_VOTES and decisive["upper"] < (baseline["lower"] or 0):
        text = f"Always choosing the longer reply would agree with people more often: {baseline['rate']:.0%}."
        found.append(_finding("baseline", text, warning=True))
    return found


def _ranking(leaderboard: dict[str, Any] | None) -> Finding | None:
    if not leaderboard or leaderboard["spearman"] is None:
        return None
    count, correlation = len(leaderboard["models"]), leaderboard["spearman"]
    text = f"Its ranking of {count} models has a correlation of {correlation:.2f} with the people's."
    for row in leaderboard["misjudged"][:1]:
        errs = "overrates" if row["error"] > 0 else "underrates"
        text += f" It errs most on {row['model']}, which it {errs} by {abs(row['error']):.0f} points."
    return _finding("ranking", text)


def _failures(judge: dict[str, Any]) -> Finding | None:
    failed = judge["failures"]["unreadable"] + judge["failures"]["error"]
    if failed < max(3, 0.05 * (failed + judge["verdicts"])):
        return None
    return _finding("failures", f"It failed on {failed:,} battles, which these figures leave out.", warning=True)
