from typing import Any

from django.contrib.auth import get_user_model
from django.contrib.auth.models import Permission
from django.core.exceptions import ObjectDoesNotExist
from django.core.management.base import BaseCommand, CommandError, CommandParser

from recommender.api.tokens import server_key


class Command(BaseCommand):
    help = "Prints a key with which a server calls the API as a user. Changing their password revokes it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")
        parser.add_argument(
            "--grant",
            nargs="+",
            default=[],
            metavar="PERMISSION",
            help="first give the user these permissions of ours, such as act_for_customers",
        )

    def handle(self, *, username: str, grant: list[str], **options: Any) -> str:
        try:
            user = get_user_model()._default_manager.get_by_natural_key(username)
        except ObjectDoesNotExist:
            raise CommandError(f"There is no user {username!r}. Create one for the server first.") from None
        if not user.is_active:
            raise CommandError(f"The user {username!r} is not active.")
        found = Permission.objects.filter(content_type__app_label="recommender", codename__in=grant)
        unknown = set(grant) - {permission.codename for permission in found}
        if unknown:
            raise CommandError(f"There is no permission {min(unknown)!r}.")
        user.user_permissions.add(*found)
        return server_key(user)
