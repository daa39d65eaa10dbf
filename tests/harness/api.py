"""A client of the REST API, for a server in this process or in another."""

from typing import Any

import httpx


class Api(httpx.Client):
    """The named calls expect success and return the JSON. `get` and `post` return the response."""

    def __init__(self, url: str, key: str, transport: httpx.BaseTransport | None = None) -> None:
        super().__init__(
            base_url=f"{url}/api/v1",
            headers={"Authorization": f"Bearer {key}"},
            transport=transport,
            timeout=120,
            trust_env=False,
            verify=False,  # Loading the certificates takes longer than most tests, and it is HTTP.
        )
        self.url, self._given_transport = url, transport

    def as_role(self, role: str, trial: str | None = None) -> "Api":
        made = self.call("POST", "keys", name=role, role=role, trial=trial)
        return Api(self.url, made["key"], self._given_transport)

    def call(self, method: str, path: str, /, **body: Any) -> Any:
        response = self.request(method, path, json=body or None)
        assert response.is_success, response.text
        return response.json()

    def create_trial(self, slug: str = "t", arms: Any = "ab", **design: Any) -> str:
        """Each of `arms` is a key, or a whole arm."""
        arms = [{"key": arm} if isinstance(arm, str) else arm for arm in arms]
        self.call("POST", "trials", slug=slug, arms=arms, **design)
        return slug

    def trial(self, slug: str) -> Any:
        return self.call("GET", f"trials/{slug}")

    def amend(self, slug: str, **changes: Any) -> Any:
        return self.call("PATCH", f"trials/{slug}", version=self.trial(slug)["version"], **changes)

    def arms(self, slug: str) -> dict[str, Any]:
        return {arm["key"]: arm for arm in self.listed(f"trials/{slug}/arms")}

    def total(self, slug: str, count: str) -> int:
        return sum(arm[count] for arm in self.arms(slug).values())

    def allocate(self, slug: str, subject: str | None = None, **more: Any) -> Any:
        return self.call("POST", f"trials/{slug}/allocations", subject=subject, **more)

    def allocate_batch(self, slug: str, **body: Any) -> Any:
        return self.call("POST", f"trials/{slug}/allocations/batch", **body)["allocations"]

    def report(self, slug: str, allocation: Any, value: Any) -> Any:
        return self.call(
            "POST", f"trials/{slug}/outcomes", allocation=allocation["id"], value=value
        )

    def report_batch(self, slug: str, outcomes: list[dict[str, Any]]) -> Any:
        return self.call("POST", f"trials/{slug}/outcomes/batch", outcomes=outcomes)["outcomes"]

    def correct(self, slug: str, allocation: Any, **body: Any) -> Any:
        path = f"trials/{slug}/allocations/{allocation['id']}/corrections"
        return self.call("POST", path, **{"reason": "a slip"} | body)["allocations"]

    def listed(self, path: str) -> list[Any]:
        """Every page."""
        page = self.call("GET", path)
        return page["results"] + (self.listed(page["next"]) if page["next"] else [])  # type: ignore[no-any-return]


def refusal(response: httpx.Response) -> tuple[int, str, str | None]:
    """A problem document's status, code and field."""
    assert response.headers["Content-Type"] == "application/problem+json", response.text
    problem = response.json()
    assert problem["status"] == response.status_code
    return response.status_code, problem["code"], problem["field"]
