"use strict";
// The page is complete without this script, which adds searching and highlighting.

function onSearch(part, search) {
  const input = part.querySelector("input[type=search]");
  input.hidden = false;
  input.addEventListener("input", () => {
    const query = input.value.trim().toLowerCase();
    const found = search((element) => element.textContent.toLowerCase().includes(query), query !== "");
    part.querySelector("output").textContent = query ? `${found} found` : "";
  });
}

// scrollIntoView would move the page too, and with it the field being typed in.
function centre(element, pane) {
  const [inner, outer] = [element.getBoundingClientRect(), pane.getBoundingClientRect()];
  pane.scrollBy((inner.left + inner.right - outer.left - outer.right) / 2, inner.top - outer.top - outer.height / 3);
}

for (const part of document.querySelectorAll(".resources")) {
  onSearch(part, (matches, searching) => {
    for (const row of part.querySelectorAll("tbody tr")) {
      for (const name of row.querySelectorAll(".name")) name.hidden = !matches(name);
      row.hidden = !row.querySelector(".name:not([hidden])");
      row.querySelector("details")?.toggleAttribute("open", searching);
    }
    return part.querySelectorAll(".name:not([hidden])").length;
  });
}

for (const part of document.querySelectorAll(".calls")) {
  const boxes = [...part.querySelectorAll(".box")];
  const arrows = [...part.querySelectorAll(".arrow")];
  const caller = (arrow) => boxes[arrow.dataset.caller];
  const callee = (arrow) => boxes[arrow.dataset.callee];
  const title = (box) => box.querySelector("title");
  const caption = part.querySelector(".selection");
  const hint = "Select a box to see its full name, its callers and its callees.";

  const highlight = (elements, text = hint) => {
    const lit = new Set(elements);
    part.classList.toggle("dimmed", lit.size > 0);
    for (const element of [...boxes, ...arrows]) element.classList.toggle("lit", lit.has(element));
    caption.textContent = text;
  };
  highlight([]);

  for (const box of boxes) {
    box.addEventListener("focus", () => {
      const incoming = arrows.filter((arrow) => callee(arrow) === box);
      const outgoing = arrows.filter((arrow) => caller(arrow) === box);
      const names = (ends) => ends.map((end) => title(end).textContent).join(", ") || "none";
      const [callers, callees] = [incoming.map(caller), outgoing.map(callee)];
      highlight(
        [box, ...incoming, ...outgoing, ...callers, ...callees],
        `${names([box])}\nCallers: ${names(callers)}\nCallees: ${names(callees)}`,
      );
    });
    box.addEventListener("blur", () => highlight([]));
  }

  onSearch(part, (matches, searching) => {
    const found = searching ? boxes.filter((box) => matches(title(box))) : [];
    highlight(found);
    if (found.length) centre(found[0], part.querySelector(".pane"));
    return found.length;
  });
}
