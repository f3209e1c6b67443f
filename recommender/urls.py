from django.urls import path

from recommender import views

app_name = "recommender"

urlpatterns = [
    path("widgets/", views.widgets, name="widgets"),
    path("widgets/attention/", views.attention, name="attention"),
]
