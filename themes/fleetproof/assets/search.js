"use strict";

const mostShown = 100;
const query = document.getElementById("query");

// It mirrors PackageKey in report, so that python_jose finds python-jose.
const keyOf = (text) => text.toLowerCase().replace(/[-_.]+/g, "-");

// A layout of the user's may not load the packages.
const packages = (typeof packageIndex === "undefined" ? [] : packageIndex.names).map(([name, ecosystem, users]) => ({
  title: name,
  page: `packages/index.html#${new URLSearchParams({ package: name, ecosystem })}`,
  words: `${ecosystem} package, in ${users} ${users === 1 ? "repository" : "repositories"}`,
  matched: name,
}));
const entries = [...searchIndex, ...packages].map((entry) => ({
  ...entry, name: keyOf(entry.title), text: keyOf(entry.matched ?? `${entry.title} ${entry.words ?? ""}`),
}));

function search() {
  const words = keyOf(query.value).split(/\s+/).filter(Boolean);
  const matches = words.length === 0 ? [] : entries.filter((entry) => words.every((word) => entry.text.includes(word)));
  // What has the very name comes first, then what has every word whole, and runs come after other pages.
  const rank = (entry) => (entry.name === words.join(" ") ? 0 : words.every((word) => ` ${entry.text} `.includes(` ${word} `)) ? 2 : 4)
    + Number(entry.page.startsWith("runs/"));
  const ranked = matches.map((entry) => ({ entry, rank: rank(entry) })).sort((a, b) => a.rank - b.rank);
  document.getElementById("results").replaceChildren(...ranked.slice(0, mostShown).map(({ entry }) => {
    const item = document.createElement("li");
    item.append(Object.assign(document.createElement("a"), { href: entry.page, textContent: entry.title }), " ",
      Object.assign(document.createElement("span"), { className: "muted", textContent: entry.words ?? "" }));
    return item;
  }));
  const cut = matches.length > mostShown ? `; the first ${mostShown} are shown` : "";
  document.getElementById("found").textContent = words.length === 0 ? "" : `${matches.length} found${cut}`;
}

query.addEventListener("input", () => {
  history.replaceState(null, "", query.value ? `?${new URLSearchParams({ q: query.value })}` : location.pathname);
  search();
});
query.value = new URLSearchParams(location.search).get("q") ?? "";
search();
