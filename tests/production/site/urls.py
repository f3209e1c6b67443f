import os
from pathlib import Path
from time import sleep

from django.http import JsonResponse
from django.urls import path
from django.views.decorators.csrf import csrf_exempt

from recommender import schedule
from recommender.core.algorithm_config import AlgorithmConfig
from recommender.models import Run
from tests.shop import urls


@csrf_exempt
def train(request):
    return JsonResponse(
        {"run": schedule.start_training(map(AlgorithmConfig, request.POST.getlist("algorithm"))).pk}
    )


def run(request, pk):
    schedule.status()
    found = Run.objects.get(pk=pk)
    versions = dict(found.versions.values_list("algorithm", "status"))
    return JsonResponse({"status": found.status, "error": found.error, "versions": versions})


@csrf_exempt
def hanging_checkout(request, order):
    """Commits an order and then hangs, as a view does that waits for a mail server."""
    urls.checkout(request, order)
    Path(os.environ["DRILL"], "committed").touch()
    sleep(60)


urlpatterns = [
    path("hanging-checkout/<int:order>/", hanging_checkout),
    path("train/", train),
    path("runs/<int:pk>/", run),
    *urls.urlpatterns,
]
