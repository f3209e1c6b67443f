// Conveniences for the admin. Every page works without them.
(() => {
  "use strict";

  // An element with data-refresh and an id is replaced by its newer self, until that has no data-refresh.
  async function refresh() {
    const stale = document.querySelectorAll("[data-refresh]");
    if (!stale.length) return;
    try {
      if (document.hidden) return;
      const response = await fetch(location.href, { headers: { "X-Refresh": "1" } });
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      for (const element of stale) {
        const fresh = page.getElementById(element.id);
        if (fresh && !element.matches(":active")) element.replaceWith(fresh);
      }
    } catch {
      // The server may be restarting: the next turn asks again.
    } finally {
      setTimeout(refresh, 1000);
    }
  }
  setTimeout(refresh, 1000);

  // In a form with data-choice, a part with data-for shows only for the choices that it names.
  for (const form of document.querySelectorAll("form[data-choice]")) {
    const show = () => {
      const chosen = form.querySelector(`[name="${form.dataset.choice}"]:checked`)?.value;
      for (const part of form.querySelectorAll("[data-for]")) {
        part.hidden = !part.dataset.for.split(" ").includes(chosen);
      }
    };
    form.addEventListener("change", show);
    show();
  }

  // The second click of a double click must not send a form again.
  for (const form of document.querySelectorAll(".rec-page form[method=post], .rec-heading form[method=post]")) {
    let sentAt = -Infinity;
    form.addEventListener("submit", (event) => {
      if (event.timeStamp - sentAt < 1000) event.preventDefault();
      else sentAt = event.timeStamp;
    });
  }

  for (const select of document.querySelectorAll("[data-submit-on-change] select")) {
    select.addEventListener("change", () => select.form.requestSubmit());
  }

  document.querySelector(".rec-menu [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
})();
