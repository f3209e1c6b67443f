from django.apps.registry import Apps
from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.db import migrations
from django.db.models import Avg, Count
from django.utils import timezone


def move_sessions_to_accounts(apps: Apps, schema_editor: object) -> None:
    """Gives each signed-in customer the wishes, orders and reviews that only their session links them to."""
    User = apps.get_model(settings.AUTH_USER_MODEL)
    Session = apps.get_model("sessions", "Session")
    Order = apps.get_model("shop_demo", "Order")
    Product = apps.get_model("shop_demo", "Product")
    Review = apps.get_model("shop_demo", "Review")
    Wish = apps.get_model("shop_demo", "Wish")

    for session in Session.objects.filter(expire_date__gt=timezone.now()):
        data = SessionStore().decode(session.session_data)
        user = User.objects.filter(pk=data.get("_auth_user_id")).first()
        if user is None:
            continue
        Order.objects.filter(pk__in=data.get("orders", []), user=None).update(user=user)
        for product in Product.objects.filter(pk__in=data.get("wishes", [])):
            Wish.objects.get_or_create(user=user, product=product)
        author = f"user:{user.pk}"
        reviewed = list(Review.objects.filter(author=author).values_list("product", flat=True))
        guest_reviews = Review.objects.filter(author=data.get("reviewer"))
        guest_reviews.exclude(product__in=reviewed).update(author=author)


def store_average_ratings(apps: Apps, schema_editor: object) -> None:
    Product = apps.get_model("shop_demo", "Product")
    Review = apps.get_model("shop_demo", "Review")

    by_product = Review.objects.order_by().values_list("product")
    for pk, average, count in by_product.annotate(average=Avg("rating"), count=Count("pk")):
        Product.objects.filter(pk=pk).update(average_rating=average, review_count=count)


class Migration(migrations.Migration):
    dependencies = [
        ("sessions", "0001_initial"),
        ("shop_demo", "0003_wishes_and_cart_tokens"),
    ]

    operations = [
        migrations.RunPython(move_sessions_to_accounts, migrations.RunPython.noop),
        migrations.RunPython(store_average_ratings, migrations.RunPython.noop),
    ]
