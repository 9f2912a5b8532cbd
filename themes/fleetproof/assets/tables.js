"use strict";

// Tables sort, filter and page. The address holds the state of each, under the id of its section:
// ?repositories.q=shop&repositories.sort=-Team&repositories.page=2. The block keeps these names from other scripts.
{
  const rowsOnAPage = 50;
  const fewestToFilter = 9; // a shorter table is read at a glance
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const collator = new Intl.Collator("en", { numeric: true });

  const textOf = (cell) => [...cell.childNodes].filter((node) => node.nodeName !== "svg").map((node) => node.textContent).join("").trim();

  // A cell sorts by its <data>, or else by the number that it starts with, or else by its text.
  function entryOf(row) {
    const keys = [...row.cells].map((cell) => {
      const text = textOf(cell);
      const number = cell.querySelector("data")?.value ?? text.match(/^\d+(\.\d+)?(?=$|[\s%])/)?.[0];
      return { text, number: number === undefined ? undefined : Number(number) };
    });
    return { row, keys, text: keys.map((key) => key.text).join(" ").toLowerCase() };
  }

  // What has no number, such as "unknown", comes after the numbers in either direction, and what is empty comes last.
  function compare(a, b, direction) {
    const rank = (key) => (key.number !== undefined ? 0 : key.text ? 1 : 2);
    return rank(a) - rank(b) || direction * (rank(a) === 0 ? a.number - b.number : collator.compare(a.text, b.text));
  }

  // Each further page of a long table has a script that leaves its rows on its own element.
  function loadRows(src) {
    return new Promise((resolve, reject) => {
      const script = make("script", {
        src,
        onerror: reject,
        onload: () => (script.rows ? resolve([...make("tbody", { innerHTML: script.rows }).rows]) : reject()),
      });
      document.head.append(script);
    });
  }

  function enhance(table, name, isList) {
    const body = table.tBodies[0];
    const heads = [...table.tHead.rows[0].cells];
    const titles = heads.map((head) => head.textContent);
    const entries = [...body.rows].map(entryOf);
    const total = Number(table.dataset.total ?? entries.length);
    const staticLinks = table.dataset.pages ? table.parentElement.nextElementSibling : null;
    const asked = new URLSearchParams(location.search);
    const state = Object.fromEntries(["q", "sort", "page"].map((part) => [part, asked.get(`${name}.${part}`) ?? ""]));
    let loading;
    let failed = false;
    let page = 1;

    const filter = make("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter the table", value: state.q, oninput: () => change({ q: filter.value }) });
    // A phone shows rows as cards, which have no heads to press.
    const order = make("select", { ariaLabel: "Sort the table", onchange: () => change({ sort: order.value }) });
    order.append(new Option("Sort by", ""), ...titles.flatMap((title) => [new Option(`${title} ↑`, title), new Option(`${title} ↓`, `-${title}`)]));
    const status = make("span", { role: "status" });
    const previous = make("button", { type: "button", textContent: "Previous", onclick: () => change({ page: page - 1 }) });
    const next = make("button", { type: "button", textContent: "Next", onclick: () => change({ page: page + 1 }) });

    function change(parts) {
      Object.assign(state, { page: "" }, parts);
      const address = new URL(location.href);
      for (const [part, value] of Object.entries(state)) {
        if (value && value !== 1) address.searchParams.set(`${name}.${part}`, value);
        else address.searchParams.delete(`${name}.${part}`);
      }
      history.replaceState(null, "", address);
      show();
    }

    function loadAll() {
      const sources = Array.from({ length: table.dataset.pages - 1 }, (_, i) => `${table.dataset.stem}${i + 2}.js`);
      loading ??= Promise.all(sources.map(loadRows)).then((parts) => parts.flat().forEach((row) => entries.push(entryOf(row))), () => { failed = true; });
      return loading;
    }

    async function show() {
      if (entries.length < total && (state.q || state.sort || state.page)) await loadAll();
      const words = state.q.toLowerCase().split(/\s+/).filter(Boolean);
      const matches = entries.filter((entry) => words.every((word) => entry.text.includes(word)));
      const direction = state.sort.startsWith("-") ? -1 : 1;
      const column = titles.indexOf(state.sort.replace(/^-/, ""));
      if (column >= 0) matches.sort((a, b) => compare(a.keys[column], b.keys[column], direction));
      heads.forEach((head, i) => { head.ariaSort = i !== column ? null : direction > 0 ? "ascending" : "descending"; });
      order.value = column >= 0 ? state.sort : "";

      const count = words.length > 0 || failed ? matches.length : total;
      const pages = Math.max(Math.ceil(count / rowsOnAPage), 1);
      page = Math.min(Math.max(parseInt(state.page, 10) || 1, 1), pages);
      const first = (page - 1) * rowsOnAPage;
      const shown = matches.slice(first, first + rowsOnAPage);
      body.replaceChildren(...shown.map((entry) => entry.row));
      status.textContent = (pages > 1 ? `${first + 1} to ${first + shown.length} of ${count}` : count)
        + (words.length > 0 ? ` matching, of ${total}` : "") + (total === 1 ? " row" : " rows")
        + (failed ? `. Only the first ${entries.length} of ${total} rows could be loaded.` : "");
      Object.assign(previous, { hidden: pages === 1, disabled: page === 1 });
      Object.assign(next, { hidden: pages === 1, disabled: page === pages });
      if (staticLinks) staticLinks.hidden = !failed;
    }

    heads.forEach((head, i) => head.replaceChildren(make("button", {
      type: "button",
      textContent: titles[i],
      onclick: () => change({ sort: state.sort === titles[i] ? `-${titles[i]}` : state.sort === `-${titles[i]}` ? "" : titles[i] }),
    })));
    if (isList || total >= fewestToFilter || state.q) {
      const controls = make("div", { className: "controls" });
      controls.append(filter, order, status, previous, next);
      table.parentElement.before(controls);
    }
    if (state.q || state.sort || state.page) {
      for (let fold = table.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
    }
    show();
  }

  // A further page of a table is for readers without a script. Sorting it alone would pass for sorting the whole.
  for (const section of document.querySelectorAll("main section[id]:not(#continued, #package)")) {
    section.querySelectorAll(".scroll > table").forEach((table, i) => {
      const isList = i === 0 && location.pathname.endsWith(`/${section.id}.html`);
      const rows = table.tBodies[0].rows.length;
      // The fleet page has only the first few of these, and links to the whole.
      const isExcerpt = section.querySelector(`:scope > p > a[href="${section.id}.html"], :scope > details > p > a[href="${section.id}.html"]`);
      if (!isExcerpt && (isList || rows >= fewestToFilter || rows > 1 && table.tHead.rows[0].cells.length > 2)) {
        enhance(table, i === 0 ? section.id : `${section.id}-${i + 1}`, isList);
      }
    });
  }
}
