"""Scores the lists on real shop data, through the commands that a shop would run, beside tuned peers.

From the project's root: python -m benchmarks.quality DATA [TASK ...] [--algorithm NAME] [--peers]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from benchmarks.quality import tasks

RECORDED_PEERS = Path(__file__).with_name("peers.json")


def measure(split: tasks.Split, algorithm: str | None) -> dict[str, float]:
    """Loads the past into an empty demo shop, trains, exports the lists and scores them."""
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        environment = {k: v for k, v in os.environ.items() if k not in ("DATABASE_URL", "REDIS_URL")}
        environment["SHOP_DEMO_HOME"] = name

        def run(*words: object) -> float:
            started = time.perf_counter()
            subprocess.run(
                [sys.executable, "manage.py", *map(str, words)],
                env=environment,
                stdout=sys.stderr,
                check=True,
            )
            return round(time.perf_counter() - started, 1)

        _write_files(split, home)
        chosen = ["--algorithm", algorithm] if algorithm else []
        subject = "--products" if split.asks_products else "--customers"
        run("migrate", "--verbosity", 0)
        run("demo_load_products", home / "products.csv")
        seconds = {"import_seconds": 0.0}
        if len(split.past):
            seconds["import_seconds"] = run("recommender_import", home / "past.csv")
        seconds["train_seconds"] = run("recommender_train", *chosen)
        if len(split.live):
            run("recommender_import", home / "live.csv")
        seconds["export_seconds"] = run(
            "recommender_export",
            split.placement,
            subject,
            home / "queries.txt",
            "--count",
            tasks.TOP,
            "--output",
            home / "lists.csv",
            *chosen,
        )
        rows = pd.read_csv(home / "lists.csv", dtype={"for": str, "product_id": str})
    lists = rows.sort_values("rank", kind="stable").groupby("for").product_id.agg(list).to_dict()
    return tasks.score(split.answers, lists) | seconds


def _write_files(split: tasks.Split, home: Path) -> None:
    """Dates are moved forward, so that the newest known event has only just happened."""
    newest = max(split.now, split.live.timestamp.max()) if len(split.live) else split.now
    shift = pd.Timestamp.now("UTC").floor("s") - newest
    for name, events in {"past": split.past, "live": split.live}.items():
        if len(events):
            moved = (events.timestamp + shift).dt.strftime("%Y-%m-%dT%H:%M:%SZ")
            events.assign(timestamp=moved).to_csv(home / f"{name}.csv", index=False)
    split.products.to_csv(home / "products.csv", index=False)
    (home / "queries.txt").write_text("".join(f"{query}\n" for query in dict(split.answers)))


def tuned_peers(tuning: tasks.Split, split: tasks.Split) -> dict[str, float]:
    from benchmarks.quality import peers  # needs implicit and irspack

    results = peers.measure(tuning, split)
    return {name: result["ndcg"] for name, result in results.items()}


def report(task: str, result: dict[str, float], peers: dict[str, float]) -> str:
    return (
        f"{task}: NDCG@10 {result['ndcg']:.4f} ± {result['error']:.4f}, "
        f"{result['ndcg'] / max(peers.values()):.2f}x the best peer; recall@10 {result['recall']:.4f}; "
        f"import {result['import_seconds']} s, train {result['train_seconds']} s, "
        f"export {result['export_seconds']} s\n  peers: {json.dumps(peers)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds SHOP/products.csv.gz and SHOP/events.csv.gz")
    parser.add_argument("task", nargs="*", help=f"any of {', '.join(tasks.TASKS)}; all by default")
    parser.add_argument("--algorithm", help="score this one instead of the default")
    parser.add_argument(
        "--peers", action="store_true", help="tune the peers now, instead of reading peers.json"
    )
    options = parser.parse_args()
    if unknown := set(options.task) - set(tasks.TASKS):
        parser.error(f"no such task: {', '.join(unknown)}")

    recorded = json.loads(RECORDED_PEERS.read_text())
    for task in options.task or tasks.TASKS:
        split = tasks.load(tasks.TASKS[task], options.data)
        peers = recorded[task]
        if options.peers:
            peers = tuned_peers(tasks.load(tasks.TASKS[task], options.data, tuning=True), split)
        print(report(task, measure(split, options.algorithm), peers), flush=True)


if __name__ == "__main__":
    main()
