from tests.demo.running import Demo

# Rows as the first release stored them: a customer who wished, ordered and reviewed before signing in.
PROGRAM = """
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.test import Client

call_command("migrate", "recommender", verbosity=0)
call_command("migrate", "auth", verbosity=0)
call_command("migrate", "sessions", verbosity=0)
call_command("migrate", "shop_demo", "0001", verbosity=0)
old = MigrationLoader(connection).project_state(("shop_demo", "0001_initial")).apps
lamp = old.get_model("shop_demo", "Product").objects.create(sku="lamp", title="Old Lamp")
Order = old.get_model("shop_demo", "Order")
orders = [Order.objects.create().pk, Order.objects.create().pk]
lamp.reviews.create(author="guest", rating=4)
client = Client(headers={"host": "localhost"})
client.force_login(User.objects.create(username="ann"))
session = client.session
session.update({"wishes": [lamp.pk], "orders": orders, "reviewer": "guest"})
session.save()

call_command("migrate", verbosity=0)
client.logout()
client.force_login(User.objects.get())
assert "Old Lamp" in client.get("/wishes/").text
assert "Order 2" in client.get("/orders/").text
assert "4.0 from 1 rating" in client.get("/products/1/").text
client.post("/products/1/review/", {"rating": 2})
assert "2.0 from 1 rating" in client.get("/products/1/").text
"""


def test_a_database_of_the_first_release_keeps_its_wishes_orders_and_ratings(tmp_path):
    result = Demo(tmp_path).manage("shell", "--no-imports", "--command", PROGRAM)
    assert result.returncode == 0, result.stderr
