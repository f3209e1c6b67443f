"""Work in the background: what starts it, and when it is due. Importing this loads no Celery or numpy."""

from recommender.schedule.starting import start_comparison, start_training
from recommender.schedule.timetable import Status, status

__all__ = ["Status", "start_comparison", "start_training", "status"]
