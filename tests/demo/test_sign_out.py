import pytest

from tests.demo.pages import press, sign_in
from tests.waiting import go_back


@pytest.mark.parametrize("back_forward_cache", [True])
def test_back_after_signing_out_shows_neither_the_customer_nor_their_orders(demo, page):
    buyers = demo.rows("select username from auth_user join shop_demo_order on user_id = auth_user.id")
    name = next(name for name in demo.passwords if (name,) in buyers)
    sign_in(page, demo, name)
    page.goto("/orders/")
    before = page.locator("main").inner_text()
    assert "£" in before
    press(page, "Sign out")

    text = go_back(page)

    assert "Sign in" in text
    assert before[:200] not in text
