import re

import pytest


@pytest.mark.parametrize(("conversion", "effect"), [(0.05, 19), (0.5, 0)])
def test_the_report_finds_a_planted_effect_and_no_other(demo, tmp_path, conversion, effect):
    behaviour = ("--conversion", conversion, "--effect", effect)
    result = demo.copy(tmp_path).simulate("--ab-test", "--shoppers", 120, *behaviour)
    found = re.search(r"Recommendations (\w+) conversion by (?:at least )?([\d,.]+)", result.stdout)
    assert result.returncode == 0, result.stderr
    if effect:
        assert found, result.stdout
        assert found[1] == "raise"
        assert float(found[2].replace(",", "")) <= 100 * effect
    else:
        assert "The A/B test says: No verdict: the test ended" in result.stdout


def test_the_demo_comes_with_a_finished_synthetic_test(demo, page):
    page.goto("/admin/recommender/experiment/")
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill(demo.passwords["admin"])
    page.get_by_role("button", name="Log in").click()
    page.get_by_role("link", name="Synthetic example").click()
    assert "Recommendations raise revenue per visitor" in page.locator(".rec-verdict").inner_text()
