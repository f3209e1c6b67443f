from tests.helpers import events

LINE = {"product": "tea-1", "order": 1}


def test_a_server_reports_refunds(server, guest):
    purchase = LINE | {"kind": "purchase", "customer": "c1", "quantity": 3, "currency": "£"}
    refund = LINE | {"kind": "refund", "quantity": 2}

    for _ in range(2):
        results = server.post("events/batch/", events=[refund, purchase, refund | {"order": 2}]).json()[
            "results"
        ]
        assert [result["untracked"] for result in results] == [None, None, "unknown_order"]

    assert guest.post("events/", kind="refund", **LINE).status_code == 403
    assert [(line.quantity, line.refunded, line.currency) for line in events()] == [(3, 2, "GBP")]


def test_an_unknown_currency_is_refused(server):
    response = server.post("events/", kind="purchase", currency="quatloos", **LINE)

    assert (response.status_code, list(response.json()["fields"])) == (422, ["currency"])
