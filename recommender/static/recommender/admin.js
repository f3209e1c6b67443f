// Conveniences for the admin. Every page works without them.
(() => {
  "use strict";

  // An element with data-refresh and an id is replaced by its newer self, until that has no data-refresh.
  async function refresh() {
    const stale = document.querySelectorAll("[data-refresh]");
    if (!stale.length) return;
    try {
      if (document.hidden) return;
      const response = await fetch(location.href);
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      for (const element of stale) {
        const fresh = page.getElementById(element.id);
        if (fresh) element.replaceWith(fresh);
      }
    } catch {
      // The server may be restarting: the next turn asks again.
    } finally {
      setTimeout(refresh, 1000);
    }
  }
  setTimeout(refresh, 1000);

  document.querySelector(".rec-menu [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
})();
