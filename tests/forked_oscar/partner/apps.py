from oscar.apps.partner import apps


class PartnerConfig(apps.PartnerConfig):
    name = "tests.forked_oscar.partner"
