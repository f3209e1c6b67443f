from recommender.models import comparisons, experiments, imports, segments, totals  # noqa: F401
from recommender.models.events import Event as Event
from recommender.models.events import Rating as Rating
from recommender.models.impressions import Click as Click
from recommender.models.impressions import Fallback as Fallback
from recommender.models.impressions import Impression as Impression
from recommender.models.listings import Listing as Listing
from recommender.models.people import OptOut as OptOut
from recommender.models.people import VisitorLink as VisitorLink
from recommender.models.placements import Placement as Placement
from recommender.models.preferences import Bookmark as Bookmark
from recommender.models.preferences import Preferences as Preferences
from recommender.models.rules import Rule as Rule
from recommender.models.training import Chunk as Chunk
from recommender.models.training import Lock as Lock
from recommender.models.training import ModelVersion as ModelVersion
from recommender.models.training import Run as Run
