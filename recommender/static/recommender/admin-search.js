// Offers matches below each box with data-suggest. In a picker a match becomes a chip; elsewhere, the text.
(() => {
  "use strict";

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  function take(box, { key, label }) {
    const picker = box.closest(".rec-picker");
    box.value = picker ? "" : label;
    if (!picker) return;
    for (const input of picker.querySelectorAll(".rec-chip input")) {
      if (!("many" in picker.dataset) || input.value === key) input.parentElement.remove();
    }
    const input = element("input", { type: "checkbox", name: picker.dataset.name, value: key, checked: true });
    box.before(element("label", { className: "rec-chip", title: picker.dataset.remove }, input, label));
  }

  function suggest(box) {
    const list = element("div", { className: "rec-matches", id: `${box.id}_matches`, role: "listbox" });
    const field = box.closest(".rec-field");
    let matches = [], current = -1, turn = 0;

    function open(isOpen) {
      list.hidden = !isOpen;
      box.ariaExpanded = isOpen;
      list.style.top = `${box.offsetTop + box.offsetHeight + 8}px`;
    }

    function close() {
      turn += 1; // an answer that is on its way is no longer wanted
      open(false);
    }

    function choose(match) {
      take(box, match);
      close();
    }

    function highlight(position) {
      current = position;
      [...list.children].forEach((option, at) => (option.ariaSelected = at === current));
      box.setAttribute("aria-activedescendant", list.children[current]?.id ?? "");
      list.children[current]?.scrollIntoView({ block: "nearest" });
    }

    function option(match, at) {
      const properties = { role: "option", id: `${list.id}_${at}`, onclick: () => choose(match) };
      return element("div", properties, match.label, element("small", {}, match.detail));
    }

    async function search() {
      const mine = ++turn;
      await new Promise((resume) => setTimeout(resume, 150));
      if (mine !== turn) return;
      const query = new URLSearchParams({ kind: box.dataset.suggest, q: box.value });
      const answer = await fetch(`${box.form.dataset.search}?${query}`).then((got) => got.json()).catch(() => null);
      if (mine !== turn || !answer) return;
      matches = answer.matches;
      list.replaceChildren(...(matches.length ? matches.map(option) : [element("div", {}, box.form.dataset.nothing)]));
      highlight(-1);
      open(matches.length > 0 || box.value !== "");
    }

    box.addEventListener("keydown", (event) => {
      if (event.key === "Escape") close();
      if (list.hidden || !matches.length) return;
      if (event.key === "ArrowDown") highlight((current + 1) % matches.length);
      else if (event.key === "ArrowUp") highlight((current < 1 ? matches.length : current) - 1);
      else if (event.key === "Enter" && current >= 0) choose(matches[current]);
      else return;
      event.preventDefault();
    });
    box.addEventListener("input", search);
    box.addEventListener("click", search);
    box.addEventListener("blur", close);
    list.addEventListener("mousedown", (event) => event.preventDefault()); // the box keeps the focus
    field.addEventListener("change", ({ target }) => target.closest(".rec-chip")?.remove());
    Object.assign(box, { role: "combobox", ariaAutoComplete: "list" }).setAttribute("aria-controls", list.id);
    field.append(list);
    open(false);
  }

  document.querySelectorAll("[data-suggest]").forEach(suggest);
})();
