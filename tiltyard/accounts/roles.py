"""Staff can read all of the site's own records. Changing them takes an admin, or a permission that one has given."""

from typing import Any

from django.contrib.auth.backends import ModelBackend

_READABLE = ("arena", "ratings", "judges")


class Backend(ModelBackend):
    def has_perm(self, user_obj: Any, perm: str, obj: Any = None) -> bool:
        app, _, action = perm.partition(".")
        return (_reads(user_obj, app) and action.startswith("view_")) or super().has_perm(user_obj, perm, obj)

    def has_module_perms(self, user_obj: Any, app_label: str) -> bool:
        return _reads(user_obj, app_label) or super().has_module_perms(user_obj, app_label)


def _reads(user: Any, app: str) -> bool:
    return user.is_active and user.is_staff and app in _READABLE
