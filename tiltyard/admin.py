"""Takes out of the admin what allauth adds and this site does not use."""

import allauth.account.admin
import allauth.socialaccount.admin  # noqa: F401
from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialApp, SocialToken
from django.contrib import admin

admin.site.unregister([EmailAddress, SocialApp, SocialToken])
