from django.db import models

from recommender.models.base import KeyField


class AddressLink(models.Model):
    """Says that a file gave an e-mail address for a person. Only a hash of the address is kept.

    Where rows are stored under the address itself, by an import or by the shop's own code, `person` is
    the address as it was spelled.
    """

    digest = models.CharField(max_length=64)  # see `identity.addresses.address_digest`
    person = KeyField(db_index=True)
    is_account = models.BooleanField(default=False)
    batch = models.IntegerField(null=True, db_index=True)  # the import that said so first, if any

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["digest", "person"], name="recommender_one_address")]

    def __str__(self) -> str:
        return f"an address of {self.person}"
