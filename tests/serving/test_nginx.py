"""Runs the nginx configuration that docs/widgets.md gives."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from recommender.models import Click
from recommender.testing import recommending
from tests.conftest import unavailable
from tests.helpers import events, links, load_widgets
from tests.production.services import ROOT, Process, free_port

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("products")]

HIDE_COOKIES = "proxy_ignore_headers Set-Cookie; proxy_hide_header Set-Cookie;"


@pytest.fixture(params=["", HIDE_COOKIES], ids=["as documented", "hiding cookies"])
def shop(request, live_server, tmp_path):
    nginx = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin") or unavailable("nginx")
    port = free_port()
    recipe = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/widgets.md").read_text(), re.DOTALL)[1]
    for documented, here in {
        "/var/cache/nginx": str(tmp_path),
        "listen 80": f"listen 127.0.0.1:{port}",
        "127.0.0.1:8000": f"127.0.0.1:{live_server.thread.port}",
        "proxy_cache shop;": f"proxy_cache shop; add_header X-Cache $upstream_cache_status; {request.param}",
    }.items():
        assert documented in recipe
        recipe = recipe.replace(documented, here)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    folders = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {folders} {recipe} }}"
    )
    process = Process([nginx, "-e", "stderr", "-p", tmp_path, "-c", "nginx.conf"], tmp_path, {}, port)
    try:
        process.ready()
        yield f"http://localhost:{port}"
    finally:
        process.kill()


def cache_status(page, navigate):
    """Returns once the script on the product's page has reported it."""
    report = page.expect_response(lambda answer: "/products/" in (answer.request.post_data or ""))
    with report, page.expect_navigation() as navigation:
        navigate()
    return navigation.value.headers["x-cache"]


def test_links_hit_the_cache_and_each_view_and_click_counts_once(shop, new_page, client, products):
    newcomer, shopper, reader = new_page(), new_page(), new_page()
    assert cache_status(newcomer, lambda: newcomer.goto(f"{shop}/products/tea-1/")) == "MISS"
    assert len(events("view")) == 1

    with recommending("for-you", [products["tea-1"]]):
        link_in_mail = links(load_widgets(client)[0])[0]
        shopper.goto(shop)
        expect(shopper.get_by_role("link", name="Tea box")).to_be_visible()
    assert cache_status(shopper, shopper.get_by_role("link", name="Tea box").click) == "HIT"
    assert "?rec=" in link_in_mail
    assert cache_status(reader, lambda: reader.goto(shop + link_in_mail)) == "HIT"

    assert len(events("view")) == len({view.person for view in events("view")}) == 3
    assert Click.objects.count() == 2
