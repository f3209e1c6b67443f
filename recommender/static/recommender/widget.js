// Fills the page's placeholders in one request. Tells the shop's server, and the page's own scripts, which lists
// were shown, seen and clicked.
(() => {
  "use strict";
  if (window.djangoShopRecommender) return;
  window.djangoShopRecommender = { grantConsent, withdrawConsent };

  const url = document.currentScript.dataset.recommenderUrl;
  const MAX_WIDGETS = 20;
  const MAX_SHOWN = 1000;
  const TOKEN = /^[0-9a-f]{32}-\d+-[0-9a-f]+$/;
  const CLICK_COOKIE = "recommender_click";
  const CLICK_SECONDS = 30;
  const handled = new WeakSet();
  const all = (selector) => [...document.querySelectorAll(selector)];
  const fresh = (selector) => all(selector).filter((element) => !handled.has(element));

  let path = null; // of the page that was last reported
  let landing = null; // how that page was reached
  let isTracked = false;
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

  // Returns a list's parameters for Google Analytics 4, and the address of each of its items.
  function describe(list) {
    const { urls, ...detail } = JSON.parse(list.dataset.recommenderAnalytics);
    return { urls: urls.map((address) => new URL(address, location.href).href), detail };
  }

  function announce(element, name, detail) {
    element.dispatchEvent(new CustomEvent(`recommender:${name}`, { bubbles: true, detail }));
  }

  // A card in any template is known by its link, which is the nearest one to what was clicked or submitted.
  function announceClick(element) {
    if (!element?.closest("[data-recommender-analytics]")) return;
    let card = element;
    while (card && !card.href && !card.querySelector("a[href]")) card = card.parentElement;
    const address = card?.href ?? card?.querySelector("a[href]").href;
    for (const list of all("[data-recommender-analytics]")) {
      const { urls, detail } = describe(list);
      const item = detail.items[urls.indexOf(address)];
      if (item) return announce(element, "clicked", { ...detail, items: [item] });
    }
  }

  function markSeen(list) {
    announce(list, "seen", describe(list).detail);
    const id = list.dataset.recommenderList;
    if (id && seen.push(id) === 1) setTimeout(reportAttention, 1000);
  }

  const screen = new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries) {
        if (!isIntersecting) continue;
        screen.unobserve(target);
        markSeen(target);
      }
    },
    { rootMargin: "0px 0px -60px 0px" },
  );

  // Returns the click token of a link or of the page's location, and its address without the token.
  function splitToken({ origin, pathname, search, hash }) {
    const token = new URLSearchParams(search).get("rec") ?? "";
    if (origin !== location.origin || !TOKEN.test(token)) return {};
    const rest = search.slice(1).split("&").filter((part) => part !== `rec=${token}`).join("&");
    return { token, address: origin + pathname + (rest && `?${rest}`) + hash };
  }

  // No cache has seen an address with a token in it. So the token leaves the link, and travels in a cookie.
  function cleanLinks() {
    for (const link of all('a[href*="rec="]')) {
      const { token, address } = splitToken(link);
      if (!token) continue;
      link.dataset.recommenderToken = token;
      link.href = address;
    }
  }

  function setClickCookie(token, pathname, seconds) {
    document.cookie = `${CLICK_COOKIE}=${token}; path=${pathname}; max-age=${seconds}; samesite=lax`;
  }

  function onLink(event) {
    const link = event.target.closest?.("a[href]");
    const token = link?.dataset.recommenderToken;
    if (token) setClickCookie(token, link.pathname, CLICK_SECONDS);
    // The context menu counts only if the shopper goes on to open the link.
    if (!link || event.type === "contextmenu" || event.button === 2) return;
    // The next page may come from a cache and have no script.
    if (token) post(`${url}attention/`, { token }, true).catch(() => {});
    announceClick(link);
  }

  // Returns the token that led here, once. A link that is shared or reloaded must not count as another click.
  function takeToken() {
    const { token, address } = splitToken(location);
    if (token) history.replaceState(history.state, "", address);
    const inCookie = document.cookie.match(`(?:^|; )${CLICK_COOKIE}=([^;]+)`)?.[1];
    if (inCookie) setClickCookie("", location.pathname, 0);
    return token ?? inCookie ?? "";
  }

  function arrive() {
    const referrer = path === null ? document.referrer : location.origin + path;
    if (path !== null) reportAttention();
    [path, readingMs, isProductPage] = [location.pathname, 0, false];
    readingSince = document.hidden ? null : performance.now();
    landing = { arrived: true, referrer, token: takeToken() };
    return landing;
  }

  // The slot keeps its height, so that the page does not jump before it is filled again.
  function empty(slot) {
    if (!slot.firstChild) return;
    slot.style.minHeight = `${slot.offsetHeight}px`;
    slot.replaceChildren();
  }

  async function requestWidgets(slots, report) {
    const response = await post(url, {
      ...report,
      path,
      widgets: slots.map((slot) => slot.dataset.recommenderWidget),
      shown: all("[data-recommender-products]")
        .flatMap((list) => JSON.parse(list.dataset.recommenderProducts))
        .slice(-MAX_SHOWN),
    });
    if (!response.ok) throw new Error(`The widgets' request failed with status ${response.status}.`);
    const answer = await response.json();
    [isProductPage, isTracked] = [answer.product, answer.tracked];
    // A guest counts once their cookie has come back. This must not depend on whether a list is shown.
    if (answer.new) post(`${url}attention/`, {}, true).catch(() => {});
    slots.forEach((slot, position) => {
      slot.innerHTML = answer.widgets[position];
      slot.style.minHeight = "";
      slot.hidden = !answer.widgets[position];
      announce(slot, slot.hidden ? "empty" : "filled");
    });
  }

  async function fill(report = null) {
    const slots = fresh("[data-recommender-widget]").slice(0, MAX_WIDGETS);
    for (const slot of slots) {
      handled.add(slot);
      empty(slot); // Turbo and htmx restore copies of filled pages, which may be another customer's
    }
    if (path !== location.pathname) report = { ...arrive(), ...report };
    cleanLinks();
    if (slots.length || report) await requestWidgets(slots, report);
    cleanLinks();
    for (const list of fresh("[data-recommender-analytics]")) {
      handled.add(list);
      announce(list, "shown", describe(list).detail);
      // "Show more" moves the focus to its cards, and leaves their own element empty.
      if (list.closest("[data-recommender-continues]")) markSeen(list);
      else screen.observe(list);
    }
  }

  function fillAgain(report = null) {
    for (const slot of all("[data-recommender-widget]")) handled.delete(slot);
    return fill(report);
  }

  // One request at a time: two first requests at once would give a guest two ids.
  function enqueue(task) {
    const done = queue.then(task);
    queue = done.catch(() => {});
    return done;
  }

  let isQueued = false;
  function schedule() {
    if (isQueued) return;
    isQueued = true;
    enqueue(() => {
      isQueued = false;
      return fill();
    });
  }

  // Banners announce consent on every page, and then the view has been recorded already.
  function grantConsent() {
    return enqueue(() => (isTracked ? undefined : fillAgain(landing)));
  }

  function withdrawConsent() {
    return enqueue(() => {
      [seen, isProductPage] = [[], false];
      for (const link of all("[data-recommender-token]")) delete link.dataset.recommenderToken;
      return fillAgain({ withdraw: true });
    });
  }

  function start() {
    schedule();
    // htmx, Turbo and their like swap in new placeholders, and whole pages, without a load.
    new MutationObserver(schedule).observe(document.documentElement, { childList: true, subtree: true });
    for (const type of ["click", "auxclick", "contextmenu"]) document.addEventListener(type, onLink, true);
    document.addEventListener("submit", (event) => announceClick(event.target), true);
    document.addEventListener("visibilitychange", reportAttention);
    window.addEventListener("pagehide", reportAttention);
    // The back/forward cache keeps a page as it was left, and someone else may be the one who returns to it.
    window.addEventListener("pagehide", (event) => {
      if (event.persisted) all("[data-recommender-widget]").forEach(empty);
    });
    window.addEventListener("pageshow", (event) => {
      if (event.persisted) enqueue(fillAgain);
    });
  }

  if (document.prerendering) document.addEventListener("prerenderingchange", start, { once: true });
  else start();
})();
