// Fills the page's placeholders in one request, and reports reading time and which lists came on screen.
(() => {
  "use strict";
  if (window.djangoShopRecommender) return;
  window.djangoShopRecommender = true;

  const url = document.currentScript.dataset.recommenderUrl;
  const MAX_WIDGETS = 20;
  const MAX_SHOWN = 1000;
  const handled = new WeakSet();
  const all = (selector) => [...document.querySelectorAll(selector)];
  const fresh = (selector) => all(selector).filter((element) => !handled.has(element));

  let path = null; // of the page that was last reported
  let isProductPage = false;
  let readingMs = 0;
  let readingSince = null;
  let seen = [];
  let queue = Promise.resolve();

  const post = (address, body, keepalive = false) =>
    fetch(address, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
      keepalive,
    });

  function reportAttention() {
    const now = performance.now();
    if (readingSince !== null) readingMs += now - readingSince;
    readingSince = document.hidden ? null : now;
    const seconds = isProductPage ? Math.round(readingMs / 100) / 10 : 0;
    if (seconds || seen.length) post(`${url}attention/`, { path, seconds, seen }, true).catch(() => {});
    seen = [];
  }

  const screen = new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries) {
        if (!isIntersecting) continue;
        screen.unobserve(target);
        if (seen.push(target.dataset.recommenderList) === 1) setTimeout(reportAttention, 1000);
      }
    },
    { rootMargin: "0px 0px -60px 0px" },
  );

  // A link that is shared or bookmarked must not count as another click.
  function takeToken() {
    const token = new URLSearchParams(location.search).get("rec") ?? "";
    if (!/^[0-9a-f]{32}-\d+-[0-9a-f]+$/.test(token)) return "";
    const rest = location.search.slice(1).split("&").filter((part) => part !== `rec=${token}`).join("&");
    history.replaceState(history.state, "", location.pathname + (rest && `?${rest}`) + location.hash);
    return token;
  }

  function arrive() {
    const referrer = path === null ? document.referrer : location.origin + path;
    if (path !== null) reportAttention();
    [path, readingMs, isProductPage] = [location.pathname, 0, false];
    readingSince = document.hidden ? null : performance.now();
    return { arrived: true, referrer, token: takeToken() };
  }

  // The slot keeps its height, so that the page does not jump before it is filled again.
  function empty(slot) {
    if (!slot.firstChild) return;
    slot.style.minHeight = `${slot.offsetHeight}px`;
    slot.replaceChildren();
  }

  async function fill() {
    const slots = fresh("[data-recommender-widget]").slice(0, MAX_WIDGETS);
    for (const slot of slots) {
      handled.add(slot);
      empty(slot); // Turbo and htmx restore copies of filled pages, which may be another customer's
    }
    const arrival = path === location.pathname ? null : arrive();
    if (slots.length || arrival) {
      const response = await post(url, {
        ...arrival,
        path,
        widgets: slots.map((slot) => slot.dataset.recommenderWidget),
        shown: all("[data-recommender-products]")
          .filter((list) => !slots.some((slot) => slot.contains(list)))
          .flatMap((list) => JSON.parse(list.dataset.recommenderProducts))
          .slice(-MAX_SHOWN),
      });
      if (!response.ok) return;
      const answer = await response.json();
      isProductPage = answer.product;
      // A guest counts once their cookie has come back. This must not depend on whether a list is shown.
      if (answer.new) post(`${url}attention/`, {}, true).catch(() => {});
      slots.forEach((slot, position) => {
        slot.innerHTML = answer.widgets[position];
        slot.style.minHeight = "";
        slot.hidden = !answer.widgets[position];
        if (!slot.hidden) slot.dispatchEvent(new CustomEvent("recommender:filled", { bubbles: true }));
      });
    }
    for (const list of fresh('[data-recommender-list]:not([data-recommender-list=""])')) {
      handled.add(list);
      screen.observe(list);
    }
  }

  // One request at a time: two first requests at once would give a guest two ids.
  let isQueued = false;
  function schedule() {
    if (isQueued) return;
    isQueued = true;
    queue = queue
      .then(() => {
        isQueued = false;
        return fill();
      })
      .catch(() => {});
  }

  function start() {
    schedule();
    // htmx, Turbo and their like swap in new placeholders, and whole pages, without a load.
    new MutationObserver(schedule).observe(document.documentElement, { childList: true, subtree: true });
    document.addEventListener("visibilitychange", reportAttention);
    window.addEventListener("pagehide", reportAttention);
    // The back/forward cache keeps a page as it was left, and someone else may be the one who returns to it.
    window.addEventListener("pagehide", (event) => {
      if (event.persisted) all("[data-recommender-widget]").forEach(empty);
    });
    window.addEventListener("pageshow", (event) => {
      if (!event.persisted) return;
      all("[data-recommender-widget]").forEach((slot) => handled.delete(slot));
      schedule();
    });
  }

  if (document.prerendering) document.addEventListener("prerenderingchange", start, { once: true });
  else start();
})();
