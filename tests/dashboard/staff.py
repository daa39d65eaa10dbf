"""A person at the dashboard, who reads pages and fills in their forms as a browser would."""

import html
import re
from html.parser import HTMLParser

from django.contrib.auth.models import User
from django.test import Client

from trials.background import jobs
from trials.models import Grant, Trial

MARKUP = "<script>alert(1)</script>"


class Staff(Client):
    @classmethod
    def with_role(cls, role, trial=None):
        name = f"{role}-{trial}" if trial else role
        user = User.objects.create(username=name, is_superuser=role == "superuser")
        if not user.is_superuser:
            Grant.objects.create(
                user=user, role=role, trial=Trial.objects.filter(slug=trial).first()
            )
        staff = cls(enforce_csrf_checks=True)
        staff.force_login(user, "django.contrib.auth.backends.ModelBackend")
        staff.user = user
        return staff

    def open(self, path):
        return Page(self, self.get(path, follow=True))

    def press(self, path, **data):
        """A button whose form has nothing but its own values."""
        self.get("/login/")
        data["csrfmiddlewaretoken"] = self.cookies["csrftoken"].value
        return Page(self, self.post(path, data, follow=True))


class Page(HTMLParser):
    """`values` holds what the last form that posts would send, `marked` the fields at fault."""

    def __init__(self, staff, response):
        super().__init__()
        self.staff, self.response, self.status = staff, response, response.status_code
        self.path = response.wsgi_request.get_full_path()
        self.html = response.content.decode()
        self.text = " ".join(html.unescape(re.sub(r"<[^>]*>", " ", self.html)).split())
        self.values, self.marked, self._open, self._posts = {}, set(), None, False
        self.feed(self.html)

    def submit(self, changes=None, **more):
        data = self.values | (changes or {}) | more
        sent = {name: value for name, value in data.items() if value is not None}
        return Page(self.staff, self.staff.post(self.path, sent, follow=True))

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name = given.get("name")
        if tag == "form":
            self._posts = given.get("method") == "post"
            self.values = {} if self._posts else self.values
        if given.get("aria-invalid"):
            self.marked.add(name)
        if not self._posts:
            return
        if tag in ("textarea", "select"):
            self._open = tag, name
        elif tag == "option" and "selected" in given:
            self.values[self._open[1]] = [given["value"]]
        elif tag == "input" and ("checked" in given or given["type"] not in _NOT_TYPED):
            self.values.setdefault(name, []).append(given.get("value", "on" * ("checked" in given)))

    def handle_data(self, data):
        if self._open and self._open[0] == "textarea":
            self.values[self._open[1]] = [data.removeprefix("\n")]

    def handle_endtag(self, tag):
        if tag in ("textarea", "select"):
            self._open = None


_NOT_TYPED = ("radio", "checkbox", "file")


def run_jobs():
    for job_id in jobs.waiting():
        jobs.run(job_id)
