from argparse import ArgumentParser
from typing import Any

from judges.query import AgreementQuery
from judges.trust.report import compute
from tiltyard.management.base import SiteCommand
from tiltyard.web.template_tags import decimals, p_value, percent, points


class Command(SiteCommand):
    help = "Report how far each judge agrees with people, and where it is biased."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--dataset", metavar="NAME", help="default: live")
        parser.add_argument("--turn", type=int, metavar="N", help="only votes on this turn")
        parser.add_argument("--voters", metavar="GLOB", help="only these voters, such as 'expert_*'")
        parser.add_argument("--json", action="store_true")

    def run(self, **options: Any) -> None:
        query = AgreementQuery.read(options)
        report = compute(**query)
        if options["json"]:
            self.print_json(report)
            return
        for judge in report["judges"]:
            said = [f"  {'Warning: ' * each['warning']}{each['text']}" for each in judge["findings"]]
            self.stdout.write("\n".join([judge["judge"], *said, "", ""]))
        rows = [
            [
                judge["judge"],
                *_shares(judge),
                decimals(judge["kappa"], 3),
                percent(judge["first_position_rate"]),
                percent(judge["order_consistency"]),
            ]
            for judge in report["judges"]
        ]
        headers = ["People against", "With ties", "Without ties", "Kappa", "Picks first", "Consistent"]
        baselines = [
            ["other people", *_shares(report["humans"])],
            ["the longer reply", "", _share(report["longer_reply"])],
        ]
        self.print_table(headers, rows + baselines)
        for pair in report["pairs"]:
            if test := pair["paired"]:
                verdict = f"{test['better']} is closer to people" if test["better"] else "no clear difference"
                chance = p_value(test["p_value"])
                figures = f"{points(test['difference'])} on {test['votes']:,} votes, {chance}"
                self.stdout.write(f"{pair['first']} against {pair['second']}: {verdict} ({figures}).")
        if not rows:
            self.stdout.write(f"No judge has ruled on {query['dataset']}. `tiltyard judge` has them do so.")
        self.point_to_votes(query["dataset"])


def _shares(row: dict[str, Any]) -> list[str]:
    return [_share(row["with_ties"]), _share(row["without_ties"])]


def _share(share: dict[str, Any]) -> str:
    if not share["total"]:
        return "–"
    return "{rate:.1%} ({agree:,} / {total:,}; {lower:.0%} to {upper:.0%})".format(**share)
