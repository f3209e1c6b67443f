"""What every endpoint shares. Each policy is set here, so the shop's REST_FRAMEWORK setting has no say."""

from importlib.resources import files
from typing import Any

from django.http import HttpResponse, JsonResponse
from rest_framework.exceptions import NotAuthenticated, NotFound, ParseError, Throttled
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from recommender.api.callers import Caller, CallerAuthentication
from recommender.api.errors import TooLargeError, error_response
from recommender.conf import conf
from recommender.core import throttling
from recommender.core.addresses import origin_of
from recommender.core.django_internals import django_request
from recommender.core.json_body import BodyError, BodyTooLargeError, read_json

MAX_BODY = 250_000


class _Parser(BaseParser):
    media_type = "application/json"

    def parse(self, stream: Any, media_type: Any = None, parser_context: Any = None) -> Any:
        try:
            return read_json(stream, MAX_BODY)
        except BodyTooLargeError as error:
            raise TooLargeError(str(error)) from None
        except BodyError as error:
            raise ParseError(str(error)) from None


class _AlwaysJSON(DefaultContentNegotiation):
    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class Endpoint(APIView):
    """The base of every API view. Handlers return Django's responses, so no renderer setting applies."""

    http_method_names = ["get", "post", "put"]
    authentication_classes = [CallerAuthentication]
    permission_classes = ()  # what a caller may do depends on what they send: see `Caller`
    parser_classes = [_Parser]
    renderer_classes = [JSONRenderer]
    content_negotiation_class = _AlwaysJSON
    versioning_class = None

    @property
    def caller(self) -> Caller:
        assert isinstance(self.request.auth, Caller)
        return self.request.auth

    def validated_body(self, serializer_class: type[Serializer]) -> Any:
        """Returns the body's validated data, or raises `ValidationError`."""
        serializer = serializer_class(data=self.request.data)
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data

    def check_permissions(self, request: Request) -> None:
        if self.caller.is_guest and not conf.public_api:
            raise NotAuthenticated(
                "Send a key or a customer's token. Guests need RECOMMENDER_PUBLIC_API = True."
            )

    def cost(self) -> int:
        """How much this request counts against the rates."""
        return 1

    def check_throttles(self, request: Request) -> None:
        """Guests are counted by address too, since a new token costs them nothing."""
        if self.caller.is_server:
            wait = throttling.seconds_to_wait(self.cost(), server=str(self.caller.user.pk))
        else:
            origin = origin_of(django_request(request))
            wait = throttling.seconds_to_wait(
                self.cost(), person=self.caller.person, address=origin.client, proxy=origin.proxy
            )
        if wait:
            raise Throttled(wait)

    def handle_exception(self, exc: Exception) -> JsonResponse:  # type: ignore[override]
        return error_response(exc)


class UnknownView(Endpoint):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        raise NotFound("There is no such endpoint. Their addresses end in a slash.")


class DescriptionView(Endpoint):
    def check_permissions(self, request: Request) -> None:
        """Admits anyone: the file is the same for every shop."""

    def get(self, request: Request) -> HttpResponse:
        return HttpResponse((files(__package__) / "openapi.yaml").read_bytes(), "application/yaml")
