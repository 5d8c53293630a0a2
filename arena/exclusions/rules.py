"""Why a vote can be left out of the statistics, and the rules that need only the replies' text."""

import re
from collections.abc import Iterable, Sequence

from arena.exclusions import self_identification
from arena.text.translation import gettext

REASONS = {
    "identified": gettext("A model said who it is, or who made it"),
    "failed": gettext("A reply failed"),
    "stopped": gettext("The replies were stopped before they ended"),
    "hasty": gettext("The vote came faster than anyone could read"),
    "repeated": gettext("The prompt was repeated far beyond the rest"),
    "capped": gettext("The voter was over the daily cap"),
    "banned": gettext("The voter is banned"),
    "implausible": gettext("The voter’s votes are statistically implausible"),
    "named": gettext("The voter could see the models’ names"),
    "revised": gettext("The voter later changed this vote"),
    "operator": gettext("Excluded by the operator"),
}
# These spoil the battle itself, and so a judge's verdict on it too.
OF_THE_BATTLE = ("identified", "failed", "stopped", "repeated")

# What FastChat stores in place of a reply.
_ERROR = re.compile(r"\$ERROR\$|\*\*(NETWORK ERROR DUE TO HIGH TRAFFIC|API REQUEST ERROR|RATE LIMIT OF THIS MODEL)")


def of_replies(replies: Iterable[tuple[str, Sequence[str]]]) -> set[str]:
    """Each is a reply's text, and its model's names."""
    found = set()
    for text, names in replies:
        if not text.strip() or _ERROR.search(text):
            found.add("failed")
        elif self_identification.find(text, *names):
            found.add("identified")
    return found
