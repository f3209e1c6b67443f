"""From product texts to words, RAKE keywords and TF-IDF vectors, with no download.

`words` needs the standard library alone. `keywords` and `vectors` load nltk and scipy, so are for fitting.
"""
