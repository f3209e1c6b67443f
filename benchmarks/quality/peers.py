"""What a shop would pick instead: each peer tuned on the past alone, then scored on the future."""

import time
from collections.abc import Callable
from functools import cache, partial
from itertools import product as grid

import numpy as np
import pandas as pd
import scipy.sparse as sp
from implicit.als import AlternatingLeastSquares
from implicit.nearest_neighbours import BM25Recommender, CosineRecommender
from irspack import DenseSLIMRecommender, RP3betaRecommender
from sklearn.feature_extraction.text import TfidfVectorizer
from threadpoolctl import threadpool_limits

from benchmarks.quality.tasks import OUTCOMES, TOP, Split, score

Scorer = Callable[[sp.csr_matrix], np.ndarray]  # rows of history -> a score for every product
EASE_MAX_PRODUCTS = 13_000
WINDOWS = [None, 90, 30, 10]  # days of history to train on
DECAYS = [None, ("days", 90), ("days", 25), ("steps", 5), ("steps", 1)]  # half-life of a query's history


def best_sellers(matrix: sp.csr_matrix) -> Scorer:
    counts = np.asarray(matrix.sum(0), dtype=np.float32)
    return lambda rows: np.repeat(counts, rows.shape[0], axis=0)


def buy_again(matrix: sp.csr_matrix, trend: float) -> Scorer:
    counts = np.asarray(matrix.sum(0), dtype=np.float32) + 1
    return lambda rows: rows.toarray() * counts**trend + 0.01 * counts / counts.max()


def als(matrix: sp.csr_matrix, factors: int, alpha: float, penalty: float) -> Scorer:
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(factors, penalty, alpha, random_state=0)
        model.fit(matrix, show_progress=False)
    return lambda rows: model.recalculate_user(np.arange(rows.shape[0]), rows) @ model.item_factors.T


def neighbours(matrix: sp.csr_matrix, kind: type, k: int) -> Scorer:
    model = kind(K=k)
    model.fit(matrix.astype(np.float64), show_progress=False)
    return lambda rows: (rows @ model.similarity).toarray()


def linear(matrix: sp.csr_matrix, kind: type, **settings: float) -> Scorer:
    return kind(matrix, **settings).learn().get_score_cold_user


def text_blend(matrix: sp.csr_matrix, text: sp.csr_matrix, together: float, trend: float) -> Scorer:
    """Adds TF-IDF cosine, co-occurrence and log popularity."""
    counts = np.asarray(matrix.sum(0), dtype=np.float32).ravel()
    damped = matrix @ sp.diags((counts + 5) ** -0.5)

    def scorer(rows: sp.csr_matrix) -> np.ndarray:
        rows = sp.diags(1 / np.maximum(np.asarray(rows.sum(1)).ravel(), 1e-9)).astype(np.float32) @ rows
        related = rows @ text @ text.T + together * (rows @ damped.T @ damped)
        return related.toarray() + trend * np.log(counts + 0.5)

    return scorer


PEERS: dict[str, list[partial[Scorer]]] = {
    "best sellers": [partial(best_sellers)],
    "buy again": [partial(buy_again, trend=t) for t in (0, 0.15, 0.3, 0.5)],
    "implicit ALS": [
        partial(als, factors=f, alpha=a, penalty=p)
        for f, a, p in [(64, 1, 0.01), (64, 5, 20), (128, 5, 20), (128, 30, 60)]
    ],
    "implicit kNN": [
        partial(neighbours, kind=kind, k=k)
        for kind, k in grid([BM25Recommender, CosineRecommender], [20, 200])
    ],
    "irspack RP3beta": [
        partial(linear, kind=RP3betaRecommender, alpha=a, beta=b, top_k=200)
        for a, b in grid([0.5, 1.0], [0.2, 0.6])
    ],
    "irspack EASE": [partial(linear, kind=DenseSLIMRecommender, reg=r) for r in (30, 300, 3000)],
    "text blend": [partial(text_blend, together=t, trend=p) for t, p in grid([0, 1, 3], [0, 0.03, 0.1])],
}


def measure(tuning: Split, test: Split) -> dict[str, dict[str, float]]:
    """Tunes each peer one axis at a time: settings, window, decay, then settings again."""
    ages = (test.now - test.past.timestamp).dt.days
    windows = [days for days in WINDOWS if days is None or _is_worth_trying(ages, days)]
    decays = [None] if test.asks_products else DECAYS
    validate = cache(lambda option: _run(tuning, *option)["ndcg"])
    results = {}
    for name, settings in PEERS.items():
        best = (settings[0], None, None)
        for axis, values in [(0, settings), (1, windows), (2, decays), (0, settings)]:
            best = max(((*best[:axis], value, *best[axis + 1 :]) for value in values), key=validate)
        results[name] = _run(test, *best)
    return results


def _is_worth_trying(ages: pd.Series, window: int) -> bool:
    """Whether a window leaves out a tenth of the events, and still holds more than ten."""
    return (ages > window).mean() > 0.1 and (ages <= window).sum() > 10


def _run(split: Split, fit: partial[Scorer], window: int | None, decay: tuple | None) -> dict[str, float]:
    past = split.past
    if window:
        past = past[past.timestamp > split.now - pd.Timedelta(days=window)]
    counts = past.product_id.value_counts()
    if fit.func is buy_again:
        counts = counts.reindex(split.past.product_id.unique(), fill_value=0)
    items = (
        counts.index[:EASE_MAX_PRODUCTS] if fit.keywords.get("kind") is DenseSLIMRecommender else counts.index
    )
    if fit.func is text_blend:
        products = split.products.sample(frac=1, random_state=0)
        items, fit = pd.Index(products.product_id), partial(fit, text=_tf_idf(products))
    if len(items) <= TOP:
        return score(split.answers, {})
    together = split.placement == "bought-together"
    owner = past.order_id if together else past.customer_id.fillna(past.get("order_id", ""))

    started = time.perf_counter()
    scorer = fit(_matrix(owner, past.product_id, pd.Index(owner.unique()), items).sign())
    seconds = time.perf_counter() - started

    queries = pd.Index(list(dict(split.answers)))
    history = pd.concat([split.past, split.live])
    if split.asks_products:
        rows = seen = _matrix(queries, queries, queries, items)
    else:
        history = history[history.customer_id.isin(queries)]
        seen = _matrix(history.customer_id, history.product_id, queries, items)
        if fit.func is not buy_again:
            history = history.drop_duplicates(["customer_id", "product_id"], keep="last")
        rows = _matrix(history.customer_id, history.product_id, queries, items, _weights(history, decay))

    outcomes = split.past[split.past.event.isin(OUTCOMES)].dropna(subset="customer_id")
    repeats = split.placement == "for-you" and outcomes.duplicated(["customer_id", "product_id"]).any()
    lists = {}
    for start in range(0, len(queries), 1000):
        block = slice(start, start + 1000)
        scores = np.array(scorer(rows[block]), dtype=np.float32) - 1e-9 * np.arange(len(items))
        if not repeats:
            scores[seen[block].nonzero()] = -np.inf
        top = np.argpartition(-scores, TOP, axis=1)[:, :TOP]
        top = np.take_along_axis(top, np.argsort(-np.take_along_axis(scores, top, 1), 1), 1)
        lists.update(zip(queries[block], items.to_numpy()[top].tolist(), strict=True))
    return score(split.answers, lists) | {"fit_seconds": round(seconds, 2)}


def _tf_idf(products: pd.DataFrame) -> sp.csr_matrix:
    text = products.reindex(columns=["title", "brand", "category"], fill_value="").fillna("")
    return TfidfVectorizer(dtype=np.float32).fit_transform(
        text.title + " " + text.brand + " " + text.category
    )


def _weights(history: pd.DataFrame, decay: tuple | None) -> np.ndarray | float:
    if decay is None:
        return 1.0
    unit, half_life = decay
    own = history.groupby("customer_id")
    if unit == "steps":
        age = own.cumcount(ascending=False)
    else:
        age = (own.timestamp.transform("max") - history.timestamp).dt.days
    return np.maximum(0.5 ** (age.to_numpy() / half_life), 1e-4)


def _matrix(owners, products, rows: pd.Index, columns: pd.Index, weights=1.0) -> sp.csr_matrix:
    row, column = rows.get_indexer(owners), columns.get_indexer(products)
    known = (row >= 0) & (column >= 0)
    values = np.broadcast_to(weights, known.shape)[known].astype(np.float32)
    return sp.csr_matrix((values, (row[known], column[known])), shape=(len(rows), len(columns)))
