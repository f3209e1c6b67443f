from django.contrib import admin
from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path
from django.views.generic import RedirectView

from shop_demo.views import browsing, buying, opinions

urlpatterns = [
    path("", browsing.home, name="home"),
    path("search/", browsing.search, name="search"),
    path("products/", browsing.products, name="products"),
    path("products/<int:pk>/", browsing.product, name="product"),
    path("products/<int:pk>/review/", opinions.review, name="review"),
    path("products/<int:pk>/wish/", opinions.set_wish, name="set-wish"),
    path("pictures/<int:pk>.svg", browsing.picture, name="picture"),
    path("wishes/", opinions.wishes, name="wishes"),
    path("tracking/", opinions.set_tracking, name="set-tracking"),
    path("cart/", buying.show_cart, name="cart"),
    path("cart/add/", buying.add_to_cart, name="add-to-cart"),
    path("cart/change/", buying.change_cart, name="change-cart"),
    path("checkout/", buying.checkout, name="checkout"),
    path("orders/", buying.orders, name="orders"),
    path("sign-in/", LoginView.as_view(template_name="shop/sign_in.html"), name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("favicon.ico", RedirectView.as_view(url="/static/shop/icon.svg")),
    path("admin/", admin.site.urls),
    path("recommender/", include("recommender.urls")),
]
