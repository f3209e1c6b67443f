"""Groups of products and segments of customers, for `kmeans-xgboost` and for the shop's own use."""
