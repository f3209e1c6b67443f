import subprocess
import sys

from threadpoolctl import ThreadpoolController, threadpool_limits

from recommender.engine.model import Model
from recommender.serving import recommend


def blas_threads():
    return {library["num_threads"] for library in ThreadpoolController().select(user_api="blas").info()}


def test_blas_has_one_thread_only_while_a_list_is_scored(trained, monkeypatch):
    during, rank = [], Model.rank
    monkeypatch.setattr(Model, "rank", lambda *arguments: during.append(blas_threads()) or rank(*arguments))

    with threadpool_limits(2, "blas"):
        assert recommend("for-you", customer="c1")

        assert (during[0], blas_threads()) == ({1}, {2})


def test_importing_the_scoring_code_leaves_blas_alone():
    program = """
import django, numpy, threadpoolctl
django.setup()
threadpoolctl.threadpool_limits(2, "blas")
import recommender.serving.scoring
print(min(pool["num_threads"] for pool in threadpoolctl.threadpool_info()))
"""

    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"2"
