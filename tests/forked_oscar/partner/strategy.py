from decimal import Decimal

from oscar.apps.partner import availability, prices, strategy


class Selector:
    def strategy(self, request=None, user=None, **kwargs):
        if user is not None and user.groups.filter(name="trade").exists():
            return Trade(request)
        if request is not None and request.COOKIES.get("currency") == "EUR":
            return Euro(request)
        return Retail(request)


class Retail(strategy.Default):
    def availability_policy(self, product, stockrecord):
        if product.is_trade_only:
            return availability.Unavailable()
        return super().availability_policy(product, stockrecord)


class Euro(Retail):
    def pricing_policy(self, product, stockrecord):
        return prices.FixedPrice("EUR", stockrecord.price + 2, tax=Decimal(0))


class Trade(strategy.Default):
    def pricing_policy(self, product, stockrecord):
        return prices.FixedPrice("GBP", stockrecord.price - 5, tax=Decimal(0))
