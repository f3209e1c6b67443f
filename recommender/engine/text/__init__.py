"""From product texts to words, terms, RAKE keywords and TF-IDF vectors, with no download.

`markup`, `words` and `terms` need the standard library alone, so serving may use them. The other modules
load nltk, scipy or scikit-learn, and are for training.
"""
