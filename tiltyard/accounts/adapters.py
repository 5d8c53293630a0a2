"""Who may create an account."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.conf import settings
from django.http import HttpRequest

from arena import access
from arena.errors import Forbidden
from arena.models import Policy
from arena.text.translation import gettext


class LocalAccounts(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        policy = Policy.current()
        # Where the link alone lets people in it makes no accounts, which would outlive it.
        return policy.open_signup or (
            policy.access == Policy.Access.SIGN_IN and access.is_invited(request.session, policy)
        )

    def add_message(
        self, request: HttpRequest, level: int, message_template: str = "", *args: Any, **kwargs: Any
    ) -> None:
        if "password" in message_template:
            super().add_message(request, level, message_template, *args, **kwargs)


class ProviderAccounts(DefaultSocialAccountAdapter):
    """Whoever the provider vouches for gets an account, which is never joined to a local one by its address."""

    def is_open_for_signup(self, request: HttpRequest, sociallogin: Any) -> bool:
        return True

    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        allowed = {domain.strip().casefold() for domain in settings.OIDC_DOMAINS}
        theirs = {each.email.rpartition("@")[2].casefold() for each in sociallogin.email_addresses if each.verified}
        if allowed and not allowed & theirs:
            raise Forbidden(
                gettext("This arena is for verified addresses at {allowed}.", allowed=", ".join(sorted(allowed)))
            )
