from allauth.account.decorators import secure_admin_login
from django.contrib import admin
from django.urls import include, path, re_path
from django.views.decorators.cache import cache_control
from django.views.i18n import JavaScriptCatalog
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import SimpleRouter

import arena.access
import arena.api
import arena.review.api
import arena.review.views
import arena.views
import judges.api
import judges.views
import ratings.api
import ratings.downloads
import ratings.views
from arena.battles import ID_PATTERN
from tiltyard import data_page
from tiltyard.accounts import first_admin, own_data
from tiltyard.dashboard import views as dashboard
from tiltyard.exports import api as exports
from tiltyard.operations import metrics
from tiltyard.prompt_sets import views as prompt_sets
from tiltyard.web import errors

admin.site.site_header = admin.site.site_title = "Tiltyard admin"
admin.site.index_title = "Endpoints, models and judges"

admin.site.login = secure_admin_login(admin.site.login)  # type: ignore[method-assign]

router = SimpleRouter()
router.register("battles", arena.api.BattleViewSet, basename="api-battle")

api = [
    *router.urls,
    re_path(rf"^battles/(?P<id>{ID_PATTERN})/verdicts/$", judges.api.battle_verdicts),
    path("site/", arena.api.site),
    path("me/conversations/", own_data.download, name="own-data"),
    path("leaderboard/", ratings.api.leaderboard),
    path("leaderboard/compare/", ratings.api.compare),
    path("agreement/", judges.api.agreement),
    path("agreement/disagreements/", judges.api.list_disagreements),
    path("grades/", judges.api.grades),
    path("reviews/", arena.review.api.next_battle),
    re_path(rf"^reviews/(?P<id>{ID_PATTERN})/vote/$", arena.review.api.vote),
    re_path(rf"^reviews/(?P<id>{ID_PATTERN})/skip/$", arena.review.api.skip),
    path("export/", exports.download, name="export"),
    path("export/card/", exports.dataset_card, name="card"),
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path("", SpectacularSwaggerSplitView.as_view(url_name="schema"), name="api-docs"),
]

handler400, handler404, handler500 = errors.bad_request, errors.not_found, errors.server_error

urlpatterns = [
    path("", arena.views.battle_page, name="arena"),
    path("side-by-side/", arena.views.battle_page, {"mode": "side_by_side"}, name="side-by-side"),
    path("chat/", arena.views.battle_page, {"mode": "direct_chat"}, name="chat"),
    re_path(rf"^shared/(?P<key>{ID_PATTERN})/$", arena.views.shared_page, name="shared"),
    path("battles/erase/", own_data.erase, name="erase"),
    path("battles/", arena.views.history_page, name="history"),
    re_path(rf"^battles/(?P<battle_id>{ID_PATTERN})/$", arena.views.battle_page, name="battle"),
    path("leaderboard/", ratings.views.leaderboard_page, name="leaderboard"),
    path("leaderboard/model/", ratings.views.model_page, name="model"),
    path("leaderboard/table.csv", ratings.downloads.table, name="table"),
    re_path(
        r"^leaderboard/(?P<name>ratings|win-rate|battles|history|cost)\.(?P<filetype>svg|png)$",
        ratings.downloads.plot,
        name="plot",
    ),
    path("leaderboard/pin/<int:pk>/", ratings.views.pin, name="pin"),
    path("judges/", judges.views.judges_page, name="judges"),
    path("judges/report/", judges.views.judge_page, name="judge"),
    re_path(r"^judges/ratings\.(?P<filetype>svg|png)$", judges.views.judge_plot, name="judge-plot"),
    path("judges/disagreements/", judges.views.disagreements_page, name="disagreements"),
    path("judges/grades/", judges.views.grades_page, name="grades"),
    re_path(r"^judges/grades\.(?P<filetype>svg|png)$", judges.views.grades_picture, name="grades-plot"),
    path("review/", arena.review.views.review_page, name="review"),
    path("review/open/", arena.review.views.open_to, name="review-open"),
    path("prompts/", prompt_sets.index, name="prompts"),
    path("prompts/<int:pk>/", prompt_sets.show, name="prompt-set"),
    path("prompts/<int:pk>/run/", prompt_sets.control, name="prompt-set-control"),
    path("data/", data_page.show, name="data"),
    path("data/publish/", data_page.publish, name="publish"),
    path("data/upload/", data_page.upload, name="upload"),
    path("data/remove/", data_page.remove, name="remove"),
    path(
        "translations.js", cache_control(private=True, max_age=3600)(JavaScriptCatalog.as_view()), name="translations"
    ),
    path("metrics", metrics.show, name="metrics"),
    path("dashboard/", dashboard.show, name="dashboard"),
    path("dashboard/invite/", dashboard.replace_invite, name="replace-invite"),
    path("invite/<str:key>/", arena.access.accept_invitation, name="invite"),
    path("accounts/", include("tiltyard.accounts.urls")),
    path("setup/<str:token>/", first_admin.create, name="setup"),
    path("admin/", admin.site.urls),
    path("api/v1/", include(api)),
]
