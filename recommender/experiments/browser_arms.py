"""The arms that a browser has been shown, kept in a cookie that outlasts a sign-out.

The cookie holds the numbers of tests and arms, and nothing that leads to a person or a history.
"""

from recommender.identity import cookies
from recommender.identity.visitors import Visit, arms_cookie_name

_MAX_TESTS = 30  # the newest are kept


def remembered_arms(visit: Visit) -> dict[int, int]:
    """Returns the position of the browser's arm, by the id of the test."""
    return _decode(cookies.read(visit.request, arms_cookie_name()).value)


def remember_arm(visit: Visit, experiment_id: int, arm: int) -> None:
    """Has the response set the cookie, unless the browser's copy is up to date."""
    name = arms_cookie_name()
    cookie = cookies.read(visit.request, name)
    arms = _decode(visit.other_cookies.get(name, cookie.value))
    if arms.get(experiment_id) != arm or cookie.needs_renewal:
        arms[experiment_id] = arm
        visit.other_cookies[name] = _encode(arms)


def _encode(arms: dict[int, int]) -> str:
    newest = sorted(arms.items())[-_MAX_TESTS:]
    return ".".join(f"{experiment_id}-{arm}" for experiment_id, arm in newest)


def _decode(value: str) -> dict[int, int]:
    arms = {}
    for pair in filter(None, value.split(".")):
        experiment_id, arm = pair.split("-")
        arms[int(experiment_id)] = int(arm)
    return arms
