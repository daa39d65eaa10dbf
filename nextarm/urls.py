"""The site's addresses."""

from django.contrib.auth.decorators import login_required
from django.urls import include, path, re_path
from drf_spectacular.views import SpectacularSwaggerSplitView

from nextarm import health, metrics

swagger_ui = SpectacularSwaggerSplitView.as_view(
    url_name="api-schema", template_name="dashboard/api_docs.html"
)

urlpatterns = [
    path("api/v1/", include("trials.api.urls")),
    path("api/docs/", login_required(swagger_ui), name="api-docs"),
    re_path(r"^metrics/?$", metrics.Metrics.as_view()),
    re_path(r"^healthz/?$", health.alive),
    re_path(r"^readyz/?$", health.ready),
    path("", include("dashboard.urls")),
]
