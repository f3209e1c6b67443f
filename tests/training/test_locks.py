import socket
import subprocess
from datetime import timedelta
from pathlib import Path

import pytest
from django.utils import timezone

from recommender.core.locks import TRAINING, is_held, locked
from recommender.models import Lock

BOOT_ID = Path("/proc/sys/kernel/random/boot_id")

pytestmark = pytest.mark.skipif(not BOOT_ID.exists(), reason="Elsewhere, only its lease frees a lock.")


@pytest.fixture
def dead_holder():
    """A holder of this machine, whose process has ended."""
    with locked():
        machine, _pid, token = Lock.objects.get().holder.split()
    with subprocess.Popen(["true"]) as process:
        pass
    return f"{machine} {process.pid} {token}"


def hold(holder):
    Lock.objects.create(name=TRAINING, holder=holder, expires=timezone.now() + timedelta(minutes=1))


def test_the_lock_of_a_dead_process_on_this_machine_is_free_at_once(dead_holder):
    hold(dead_holder)

    assert not is_held()


def test_a_machine_with_the_same_host_name_keeps_its_lock(dead_holder):
    hold(dead_holder.replace(BOOT_ID.read_text().strip(), "another-boot"))

    assert Lock.objects.get().holder.startswith(socket.gethostname())
    assert is_held()
