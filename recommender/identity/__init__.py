"""Who a person is: visitors, accounts, opt-outs and click tokens."""
