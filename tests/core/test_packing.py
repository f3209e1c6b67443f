import random
from uuid import UUID

import pytest

from recommender.core.packing import pack, unpack

A_UUID = "01a2d742-08ee-7684-8de9-a32decb4982a"
EDGES = [str(2**bits + step) for bits in (8, 15, 16, 22, 32, 64) for step in (-1, 0)]
LOOKALIKES = ["", "0", "007", "-1", "+1", "1.0", "1_0", " 1", "1\n", "١٢", "²", "auto", "Auto"]
LOOKALIKES += [A_UUID.upper(), A_UUID.replace("-", ""), A_UUID + "\n", "ýþÿ", "\x00", "☕", "\ud800"]


def test_any_lists_come_back_unchanged():
    rng = random.Random(0)
    strings = [*EDGES, *LOOKALIKES]
    strings += [str(rng.getrandbits(rng.randrange(1, 40))) for _ in range(300)]
    strings += [str(UUID(bytes=bytes(rng.choices(b"\x00\n\xfb\xfc\xfd\xfe\xff", k=16)))) for _ in range(30)]
    assert unpack(pack([strings])) == [strings]

    for _ in range(300):
        lists = [rng.choices(strings, k=rng.randrange(12)) for _ in range(rng.randrange(5))]
        assert unpack(pack(lists)) == lists


@pytest.mark.parametrize(
    ("string", "stored"),
    [
        ("1", "0001"),
        ("70000", "811170"),
        ("123456789", "fb075bcd15"),
        (A_UUID, "fc01a2d74208ee76848de9a32decb4982a"),
        ("tea-1", "fd7465612d31fd"),
    ],
)
def test_the_stored_format_stays(string, stored):
    assert pack([[string]]).hex() == stored + "fe"


def test_the_common_words_keep_their_bytes():
    (words,) = unpack(bytes(range(0xC0, 0xD6)) + b"\xfe")

    assert " ".join(words) == (
        " 0 untrained broken short busy for-you discover similar bought-together cart buy-again trending"
        " recently-viewed new-arrivals listing audience product-group auto interleaved item-cf content"
    )
