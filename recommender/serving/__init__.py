"""From a placement and a person to a list of products. Start reading at `pipeline.py`.

numpy is loaded with the first list, not on import.
"""

from recommender.serving.audiences.finding import AudienceMember, audience
from recommender.serving.listing.results import rank
from recommender.serving.public import Recommendation, recommend

__all__ = ["AudienceMember", "Recommendation", "audience", "rank", "recommend"]
