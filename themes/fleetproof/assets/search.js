"use strict";

const mostShown = 100;
const query = document.getElementById("query");

function search() {
  const words = query.value.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = words.length === 0 ? [] : searchIndex.filter((entry) => {
    const text = `${entry.title} ${entry.words ?? ""}`.toLowerCase();
    return words.every((word) => text.includes(word));
  });
  document.getElementById("results").replaceChildren(...matches.slice(0, mostShown).map((entry) => {
    const item = document.createElement("li");
    item.append(Object.assign(document.createElement("a"), { href: entry.page, textContent: entry.title }), ` ${entry.words ?? ""}`);
    return item;
  }));
  const cut = matches.length > mostShown ? `; the first ${mostShown} are shown` : "";
  document.getElementById("found").textContent = words.length === 0 ? "" : `${matches.length} found${cut}`;
}

query.addEventListener("input", search);
search();
