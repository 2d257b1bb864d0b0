"use strict";
// The page is complete without this script, which adds filtering, and the names of tiles on a touch screen.

for (const input of document.querySelectorAll("input[type=search]")) {
  const section = input.closest("section");
  const rows = [...section.querySelectorAll("tbody tr")];
  input.hidden = false;
  input.addEventListener("input", () => {
    const query = input.value.trim().toLowerCase();
    for (const row of rows) row.hidden = ![...row.cells].some((cell) => cell.textContent.toLowerCase().includes(query));
    section.querySelector("output").textContent = query ? `${rows.filter((row) => !row.hidden).length} found` : "";
  });
}

for (const caption of document.querySelectorAll(".pointed")) {
  caption.textContent = "Point at a tile to see its full name and its share.";
  caption.parentElement.addEventListener("pointerover", (event) => {
    caption.textContent = event.target.closest(".tile")?.title ?? caption.textContent;
  });
}
