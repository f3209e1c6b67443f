from recommender.models.addresses import AddressLink
from recommender.models.audiences import AudienceVersion
from recommender.models.comparisons import Comparison
from recommender.models.erasures import HistoryRemoval, PendingErasure
from recommender.models.events import Event, EventEdit, Rating
from recommender.models.experiments import Arm, Enrolment, Experiment, Interleaving, Metric, StoredReport
from recommender.models.fees import Fee
from recommender.models.imports import (
    Import,
    MovedRow,
    Refund,
    ReplacedRating,
    SharedRows,
    SkippedRow,
    UploadPiece,
)
from recommender.models.impressions import Click, Fallback, Impression, ServedPage
from recommender.models.people import ConfirmedVisitor, OptOut, VisitorLink, Withdrawal
from recommender.models.placements import Placement
from recommender.models.preferences import Preferences, Watermark
from recommender.models.rules import Rule
from recommender.models.saved_rankings import SavedRanking
from recommender.models.segments import GroupMember, Segment, SegmentMember
from recommender.models.stored_products import StoredProduct
from recommender.models.totals import Attribution, SalesTotal, StaleDay, TrafficTotal
from recommender.models.training import Chunk, Lock, ModelVersion, Run

__all__ = [
    "AddressLink",
    "Arm",
    "Attribution",
    "AudienceVersion",
    "Chunk",
    "Click",
    "Comparison",
    "ConfirmedVisitor",
    "Enrolment",
    "Event",
    "EventEdit",
    "Experiment",
    "Fallback",
    "Fee",
    "GroupMember",
    "HistoryRemoval",
    "Import",
    "Impression",
    "Interleaving",
    "Lock",
    "Metric",
    "ModelVersion",
    "MovedRow",
    "OptOut",
    "PendingErasure",
    "Placement",
    "Preferences",
    "Rating",
    "Refund",
    "ReplacedRating",
    "Rule",
    "Run",
    "SalesTotal",
    "SavedRanking",
    "Segment",
    "SegmentMember",
    "ServedPage",
    "SharedRows",
    "SkippedRow",
    "StaleDay",
    "StoredProduct",
    "StoredReport",
    "TrafficTotal",
    "UploadPiece",
    "VisitorLink",
    "Watermark",
    "Withdrawal",
]
