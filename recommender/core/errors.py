"""Keeps our failures out of the shop's pages."""

import logging
from dataclasses import dataclass

from recommender.conf import conf

logger = logging.getLogger("recommender")


@dataclass(slots=True)
class log_errors:  # noqa: N801
    """Logs an error in its `with` block instead of raising it, unless `RECOMMENDER_STRICT` is set."""

    task: str

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if not isinstance(error, Exception) or conf.strict:
            return False
        logger.error("Could not %s.", self.task, exc_info=error)
        return True
