"""The customers who are likeliest to buy a product, or from a category. Start reading at `finding.py`."""
