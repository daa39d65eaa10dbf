"""The staff pages' addresses."""

from django.contrib.auth.views import LoginView
from django.urls import path

urlpatterns = [path("login/", LoginView.as_view(), name="login")]
