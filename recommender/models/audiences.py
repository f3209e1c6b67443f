from django.db import models
from django.utils.translation import gettext_lazy as _

# Raise this when a release changes what the files hold. An older model is ignored until the next training.
AUDIENCE_FORMAT = 1


class AudienceVersion(models.Model):
    """The stored model that ranks customers for a product. Each full training replaces it."""

    trained = models.DateTimeField(_("trained"))  # when its run started
    last_event = models.BigIntegerField()  # the highest id that it has taken in
    format = models.SmallIntegerField(default=AUDIENCE_FORMAT)
    manifest = models.CharField(max_length=80, blank=True)  # empty until all its files are stored

    class Meta:
        default_permissions = ("view",)
        verbose_name = _("audience")
        verbose_name_plural = _("audiences")

    def __str__(self) -> str:
        return f"audiences #{self.pk}"

    @classmethod
    def live(cls) -> "AudienceVersion | None":
        return cls.objects.filter(format=AUDIENCE_FORMAT).exclude(manifest="").order_by("pk").last()
