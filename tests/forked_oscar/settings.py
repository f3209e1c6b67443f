from tests.oscar_shop import settings as stock
from tests.oscar_shop.settings import *  # noqa: F403

_FORKS = {
    "oscar.apps.catalogue.apps.CatalogueConfig": "tests.forked_oscar.catalogue.apps.CatalogueConfig",
    "oscar.apps.partner.apps.PartnerConfig": "tests.forked_oscar.partner.apps.PartnerConfig",
}
INSTALLED_APPS = [_FORKS.get(app, app) for app in stock.INSTALLED_APPS]
