"""What a person may ask of a shop (to see their data, to be forgotten, not to be profiled), and retention."""

from recommender.privacy.access import export_person
from recommender.privacy.erasure import forget, has_objection, set_objection
from recommender.privacy.expiry import needs_training
from recommender.privacy.retention import prune

__all__ = ["export_person", "forget", "has_objection", "needs_training", "prune", "set_objection"]
