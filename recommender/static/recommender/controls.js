// A widget's controls: the carousel's arrows, "Show more", the menu of variants and the bundle.
(() => {
  "use strict";
  if (window.djangoShopRecommenderControls) return;
  window.djangoShopRecommenderControls = true;

  const widgetOf = (element) => element.closest("[data-recommender-list]");
  const cardsOf = (widget) => widget.querySelector("[data-recommender-cards]");

  // Calls the handler with the element that matches the selector, whenever that or a child of it gets the event.
  function on(type, selector, handler) {
    const listener = (event) => {
      const element = event.target.closest?.(selector);
      if (element) handler(element, event);
    };
    document.addEventListener(type, listener, true); // capturing, as "scroll" does not bubble
  }

  // The carousel

  function updateArrows(widget) {
    const [previous, next] = widget.querySelectorAll("[data-recommender-scroll]");
    if (!next) return;
    const cards = cardsOf(widget);
    const position = Math.abs(cards.scrollLeft); // it is negative on a right-to-left page
    previous.disabled = position < 1;
    next.disabled = position > cards.scrollWidth - cards.clientWidth - 1;
  }

  const resizes = new ResizeObserver((entries) => entries.forEach((entry) => updateArrows(entry.target)));
  document.querySelectorAll("[data-recommender-list]").forEach((widget) => resizes.observe(widget));
  on("recommender:shown", "[data-recommender-list]", (widget) => resizes.observe(widget));
  on("scroll", "[data-recommender-list]", updateArrows);

  on("click", "[data-recommender-scroll]", (arrow) => {
    const cards = cardsOf(widgetOf(arrow));
    const forwards = getComputedStyle(cards).direction === "rtl" ? -1 : 1;
    cards.scrollBy({ left: arrow.dataset.recommenderScroll * forwards * cards.clientWidth * 0.9 });
  });

  // "Show more" adds a placeholder, which widget.js fills like any other. Its cards then join the first list's.

  on("click", "[data-recommender-more]", (button, { detail: clicks }) => {
    if (clicks > 1) return; // a double click asks for one list
    const widget = widgetOf(button);
    widget.querySelector("[data-recommender-continues]:empty")?.remove(); // a request that has not been answered
    const slot = Object.assign(document.createElement("div"), { hidden: true });
    slot.dataset.recommenderWidget = button.dataset.recommenderMore;
    slot.dataset.recommenderContinues = "";
    widget.append(slot);
  });

  function joinLists(slot) {
    delete slot.dataset.recommenderWidget; // it is not filled a second time
    const [widget, addition] = [widgetOf(slot), slot.firstElementChild];
    const button = widget.querySelector("[data-recommender-more]");
    const cards = addition && cardsOf(addition);
    if (!cards || !addition.querySelector("[data-recommender-more]")) button?.remove();
    if (!cards) return; // a template that does not mark its cards is repeated whole, with a button of its own
    const firstLink = cards.querySelector("a[href]");
    cardsOf(widget).append(...cards.children);
    addition.replaceChildren(); // the element stays, since it says which list those cards belong to
    firstLink?.focus();
    updateArrows(widget);
  }

  on("recommender:filled", "[data-recommender-continues][data-recommender-widget]", joinLists);
  on("recommender:empty", "[data-recommender-continues][data-recommender-widget]", joinLists);

  // Variants

  const chosenVariant = (form) => form.querySelector("[data-recommender-variants] :checked[data-url]");

  on("change", "[data-recommender-variants]", ({ form }) => {
    const variant = chosenVariant(form);
    if (!variant) return;
    form.setAttribute("action", variant.dataset.url);
    form.setAttribute("method", "post");
  });

  on("formdata", "form[data-recommender-csrf]", (form, { formData }) => {
    const variant = chosenVariant(form);
    if (!variant) return;
    formData.set("csrfmiddlewaretoken", form.dataset.recommenderCsrf);
    for (const [name, value] of Object.entries(JSON.parse(variant.dataset.fields))) formData.set(name, value);
  });

  // The bundle

  const ticked = (widget) => [...widget.querySelectorAll("[data-recommender-pick]:checked")];
  const formOf = (tick) => tick.closest("li").querySelector("form");

  // Writes an amount as the shop wrote the sample, which is 11111 in its currency.
  function formatLike(sample, amount) {
    return sample.replace(/11(\D?)111(?:(\D)(0+))?/, (_number, separator, point = "", zeros = "") => {
      const [whole, fraction = ""] = amount.toFixed(zeros.length).split(".");
      return whole.replace(/\B(?=(\d{3})+$)/g, separator) + point + fraction;
    });
  }

  function updateTotal(widget) {
    const total = widget.querySelector("[data-recommender-total]");
    if (!total) return;
    let sum = 0;
    const forms = ticked(widget).map(formOf);
    for (const form of forms) sum += Number((chosenVariant(form) ?? form).dataset.recommenderAmount);
    total.textContent = formatLike(total.dataset.recommenderTotal, sum);
    widget.querySelector("[data-recommender-bundle]").disabled = !forms.length;
  }

  async function postQuietly(form) {
    const body = new URLSearchParams(new FormData(form));
    // A redirect is not followed, so that the shop's messages wait for the page that the shopper will see.
    const response = await fetch(form.getAttribute("action"), { method: "POST", body, redirect: "manual" });
    if (!response.ok && response.type !== "opaqueredirect") throw new Error(`Status ${response.status}`);
  }

  // A cart view takes one product. They go one after another, or they would overwrite each other in the session.
  // The last form is submitted as usual, so the shop decides which page comes next.
  async function addBundle(button) {
    const widget = widgetOf(button);
    const ticks = ticked(widget);
    if (!ticks.every((tick) => formOf(tick).reportValidity())) return;
    button.disabled = true;
    const last = ticks.pop();
    try {
      for (const tick of ticks) {
        await postQuietly(formOf(tick));
        tick.checked = false; // so that a second try does not add it again
      }
      let submission;
      formOf(last).addEventListener("submit", (event) => (submission = event), { once: true });
      formOf(last).requestSubmit();
      // The shop's own script took the form over, so the shopper stays on this page.
      if (submission?.defaultPrevented) {
        for (const tick of ticks) tick.checked = true;
        updateTotal(widget);
      }
    } catch {
      widget.querySelector("[data-recommender-failure]").hidden = false;
      updateTotal(widget);
    }
  }

  on("change", "[data-recommender-list]", updateTotal);
  on("click", "[data-recommender-bundle]", addBundle);
})();
