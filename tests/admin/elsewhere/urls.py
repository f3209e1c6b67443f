from django.contrib.admin import AdminSite
from django.urls import path

from recommender.admin import register
from tests.shop import urls

office = AdminSite("office")
register(office)

urlpatterns = [*urls.urlpatterns, path("office/", office.urls)]
