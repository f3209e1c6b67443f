from django.apps import AppConfig
from django.contrib.auth.signals import user_logged_in


class ShopConfig(AppConfig):
    name = "shop_demo"
    verbose_name = "Shop"

    def ready(self) -> None:
        from shop_demo.accounts import join_guest_to_account

        user_logged_in.connect(join_guest_to_account)
