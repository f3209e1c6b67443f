"""What a shopper does on the demo's pages, and look-ups in its database."""


def follow(link):
    """Clicks, and waits for the next page to load. A bare click returns as soon as it starts to arrive."""
    with link.page.expect_navigation():
        link.click()


def press(page, name):
    follow(page.get_by_role("button", name=name))


def fill_sign_in(page, demo, name):
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill(demo.passwords[name])


def sign_in(page, demo, name):
    page.goto("/sign-in/")
    fill_sign_in(page, demo, name)
    press(page, "Sign in")


def add_to_cart(page, pk):
    page.goto(f"/products/{pk}/")
    follow(page.locator(".buy").get_by_role("button", name="Add to cart"))


def check_out(page):
    follow(page.get_by_role("link", name="Go to checkout"))
    press(page, "Place order")


def another_tab(page, path):
    tab = page.context.new_page()
    tab.goto(path)
    return tab


def product(demo, title):
    return demo.value("select id from shop_demo_product where title like ? order by id", f"{title}%")


def new_product(demo, title, stock=10, parent=None):
    """Adds a product that no other test uses, and returns its key."""
    columns = "sku, title, description, brand, category, price, stock, is_published, review_count, parent_id"
    values = "?, ?, '', '', '', 10, ?, 1, 0, ?, '[]', '{}'"
    query = f"insert into shop_demo_product ({columns}, also_in, attributes) values ({values}) returning id"
    return demo.value(query, title, title, stock, parent)


def stock(demo, pk):
    return demo.value("select stock from shop_demo_product where id = ?", pk)


def since_now(demo, table, columns):
    """A function that gives the rows added to the table after this call."""
    last = demo.value(f"select coalesce(max(id), 0) from {table}")
    return lambda: demo.rows(f"select {columns} from {table} where id > ? order by id", last)
