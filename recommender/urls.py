from django.urls import include, path

from recommender import views

app_name = "recommender"

urlpatterns = [
    path("widgets/", views.widgets, name="widgets"),
    path("widgets/attention/", views.attention, name="attention"),
    path("api/v1/", include("recommender.api.urls")),
]
