from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User

from arena.errors import Refused
from arena.text.cleaning import checked_name
from tiltyard.accounts import tokens
from tiltyard.management.base import SiteCommand


class Command(SiteCommand):
    help = "Print a new API token. A user who does not exist is made, as read-only staff without a password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user", metavar="USER")

    def run(self, **options: Any) -> None:
        name = checked_name(options["user"], "user")
        user = User.objects.filter(username=name).first() or User.objects.create_user(name, is_staff=True)
        if not user.is_active:
            raise Refused(f"The account {name} is turned off. Turn it on in the admin first.")
        self.stdout.write(tokens.issue(user, "From the command line"))
