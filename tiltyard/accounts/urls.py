"""Of allauth's routes, only those that need no e-mail, since the site sends none."""

from allauth.account import views as local
from allauth.socialaccount import views as social
from allauth.socialaccount.providers.openid_connect import views as oidc
from django.urls import path

from tiltyard.accounts import views

urlpatterns = [
    path("", views.account, name="account"),
    path("login/", local.login, name="account_login"),
    path("logout/", local.logout, name="account_logout"),
    path("signup/", local.signup, name="account_signup"),
    path("inactive/", local.account_inactive, name="account_inactive"),
    path("password/", local.password_change, name="account_change_password"),
    path("password/set/", views.account, name="account_set_password"),
    path("oidc/<provider_id>/login/", oidc.login, name="openid_connect_login"),
    path("oidc/<provider_id>/login/callback/", oidc.callback, name="openid_connect_callback"),
    path("oidc-cancelled/", social.login_cancelled, name="socialaccount_login_cancelled"),
    path("oidc-signup/", social.signup, name="socialaccount_signup"),
]
