from django.db import models
from oscar.apps.catalogue.abstract_models import AbstractProduct


class Product(AbstractProduct):
    is_trade_only = models.BooleanField(default=False)


from oscar.apps.catalogue.models import *  # noqa: E402, F403
