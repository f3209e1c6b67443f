from contextlib import suppress
from time import monotonic, sleep


def eventually(condition, seconds=120):
    """The first true value that `condition` returns."""
    deadline = monotonic() + seconds
    while not (value := condition()):
        assert monotonic() < deadline, f"Still false after {seconds} s."
        sleep(0.05)
    return value


def go_back(page):
    """Presses Back in a browser whose back/forward cache is on, and returns the text that the page shows."""
    from playwright.sync_api import Error

    session = page.context.new_cdp_session(page)
    history = session.send("Page.getNavigationHistory")
    previous = history["entries"][history["currentIndex"] - 1]
    session.send("Page.navigateToHistoryEntry", {"entryId": previous["id"]})
    script = "document.readyState == 'complete' && {url: location.href, text: document.body.innerText}"

    def text_once_arrived():
        with suppress(Error):  # the page that is being left cannot answer
            state = session.send("Runtime.evaluate", {"expression": script, "returnByValue": True})
            shown = state["result"].get("value") or {}
            return shown.get("url") == previous["url"] and shown["text"]

    return eventually(text_once_arrived, 30)
