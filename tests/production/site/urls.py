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


urlpatterns = [path("train/", train), path("runs/<int:pk>/", run), *urls.urlpatterns]
