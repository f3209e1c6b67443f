from recommender.engine.segments.traits import TraitEncoder


def test_traits_are_cleaned_and_a_rare_value_is_not_stored():
    customers = [{"age": 20 + n % 2 * 20, "town": "Leeds", "mail": f"{n}@example.com"} for n in range(6)]
    encoder = TraitEncoder.of([*customers, {"age": float("nan"), "town": None}])
    assert "example.com" not in repr(encoder)
    assert encoder.encode({"age": 40, "town": "Leeds"}).tolist() == [1, 1]
    assert encoder.encode({"age": 4000, "town": "York"}).tolist() == [3, 0]
    assert encoder.encode({"age": "old"}).tolist() == [0, 0]
