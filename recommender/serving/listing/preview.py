"""The start of a listing as a list of cards, for the admin's Preview."""

from recommender.engine.terms import Reason
from recommender.models import StoredProduct
from recommender.serving.cards import Card, CardList
from recommender.serving.listing.pages import new_listing
from recommender.serving.listing.request import MAX_PRODUCTS, ListingRequest
from recommender.serving.listing.rules import ListingRules
from recommender.serving.request import ListRequest
from recommender.serving.retrieve import unscored
from recommender.serving.stock import Stock

_CARDS = 24
_LOADED = 200  # products, among which enough should be available


def preview_listing(request: ListRequest) -> CardList:
    """Orders the products that pass the request's filter, as if a page listed those that are available."""
    keys = StoredProduct.keys_matching(request.product_filter, MAX_PRODUCTS)
    keys = [key for key in keys if key not in request.exclude]
    order, best_first = new_listing(ListingRequest(request, keys))

    stock = Stock(None)
    stock.load(best_first[:_LOADED])
    available = [key for key in best_first[:_LOADED] if stock.product(key) is not None]
    rules = ListingRules(request)
    card_list = CardList(request, order.algorithm, order.fallback)
    for suggestion in unscored(available[:_CARDS], Reason.CATALOGUE):
        card_list.cards.append(Card(suggestion, stock, rules=rules.naming(suggestion.key)))
    return card_list
