from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from arena.errors import Refused
from arena.models import LIVE, Dataset
from judges import grades
from ratings.downloads import PICTURES
from tiltyard.management.base import SiteCommand
from tiltyard.web.template_tags import decimals


class Command(SiteCommand):
    help = "Show each model's mean grade from 1 to 10, by turn and category, from the single-answer judges."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--dataset", metavar="NAME", default=LIVE, help="default: live")
        parser.add_argument("--judge", metavar="NAME", help="default: every one that has graded")
        parser.add_argument("--plot", type=Path, metavar="OUT.{svg,png}", help="also draw the first judge's grades")
        parser.add_argument("--json", action="store_true")

    def run(self, **options: Any) -> None:
        dataset = Dataset.named(options["dataset"])
        judges = [each for each in grades.compute(dataset)["judges"] if options["judge"] in (None, each["judge"])]
        if not judges:
            raise Refused(
                f"{options['judge'] or 'A judge'} has yet to grade {dataset}. "
                'Configure a judge with strategy = "single", then run `tiltyard judge`.'
            )
        if options["plot"]:
            self._draw(judges[0], options["plot"])
        if options["json"]:
            self.print_json({"judges": judges})
            return
        for judge in judges:
            rows = [
                [
                    row["model"],
                    decimals(row["grade"], 2) + (f" ± {row['upper'] - row['grade']:.2f}" if row["upper"] else ""),
                    f"{row['replies']:,}",
                    *(decimals(each, 2) for each in row["by_turn"] + row["by_category"]),
                ]
                for row in judge["models"]
            ]
            turns = [f"Turn {turn}" for turn in judge["turns"]]
            self.print_table([f"Graded by {judge['judge']}", "Grade", "Replies", *turns, *judge["categories"]], rows)

    def _draw(self, judge: dict[str, Any], out: Path) -> None:
        from judges import grades_plot  # Matplotlib takes half a second to import.

        if (filetype := out.suffix.lower().lstrip(".")) not in PICTURES:
            raise Refused("End the plot's name with .svg or .png.")
        out.write_bytes(grades_plot.draw(judge, theme="light", filetype=filetype))
