"use strict";

const mostNames = 50;
const byId = (id) => document.getElementById(id);
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const count = (n, one, many) => `${n} ${n === 1 ? one : many}`;
// The page's own note on this lies below what may be a thousand rows.
const doubt = packageIndex.partial ? `. The answer is partial: not all packages of ${count(packageIndex.partial, "repository", "repositories")} are known.` : "";

// It mirrors PackageKey in report, so that python_jose finds python-jose.
const keyOf = (name) => name.toLowerCase().replace(/[-_.]+/g, "-");
const keyed = packageIndex.names.map((entry) => ({ key: keyOf(entry[0]), entry }));

// By ecosystem and name. Each list has the oldest version first.
const uses = new Map();
const requested = new Set();

// Each part of the index calls this. A row mirrors useRow in site/packages.go.
function receiveUses(rows) {
  for (const [ecosystem, name, version, repository, team, scope, path, lastKnown] of rows) {
    const key = `${ecosystem} ${name}`;
    if (!uses.has(key)) uses.set(key, []);
    uses.get(key).push({ version, repository, team, scope, path, lastKnown });
  }
  show();
}

function request(part) {
  if (requested.has(part)) return;
  requested.add(part);
  document.body.append(make("script", {
    src: `uses-${part}.js`,
    onerror: () => { byId("found").textContent = "A part of the index could not be loaded, so who uses this package is not known."; },
  }));
}

function addressOf(name, ecosystem, below) {
  return `#${new URLSearchParams({ package: name, ecosystem, ...(below && { below }) })}`;
}

function listNames() {
  const words = keyOf(byId("query").value).split(/\s+/).filter(Boolean);
  const matches = keyed.filter(({ key }) => words.every((word) => key.includes(word)));
  const isTyped = ({ key }) => Number(key === words[0]);
  matches.sort((a, b) => isTyped(b) - isTyped(a) || b.entry[2] - a.entry[2]);
  byId("results").replaceChildren(...matches.slice(0, mostNames).map(({ entry: [name, ecosystem, users] }) => {
    const item = make("li");
    item.append(make("a", { href: addressOf(name, ecosystem), textContent: name }), ` ${ecosystem}, in ${count(users, "repository", "repositories")}`);
    return item;
  }));
  const cut = matches.length > mostNames ? `; the ${mostNames} most used are shown` : "";
  byId("found").textContent = `${count(matches.length, "package", "packages")} found${cut}${doubt}`;
  byId("package").hidden = true;
}

function rowOf(use) {
  const row = make("tr");
  const first = make("td");
  first.append(make("a", { href: packageIndex.pages[use.repository], textContent: use.repository }));
  const version = use.lastKnown ? `${use.version}, last known on ${use.lastKnown}` : use.version;
  row.append(first, ...Object.entries({ Version: version, Team: use.team, "Needed in": use.scope || "not known", "Comes in through": use.path })
    .map(([label, textContent]) => {
      const cell = make("td", { textContent });
      cell.dataset.label = label;
      return cell;
    }));
  return row;
}

// show follows the address, so that a choice can be sent to someone.
function show() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const found = packageIndex.names.find(([name, ecosystem]) => name === asked.get("package") && (asked.get("ecosystem") || ecosystem) === ecosystem);
  byId("query").value = asked.get("package") ?? byId("query").value;
  if (!found) return listNames();
  const [name, ecosystem, , part] = found;
  const all = uses.get(`${ecosystem} ${name}`);
  if (!all) return request(part);

  const versions = [...new Set(all.map((use) => use.version))];
  const below = versions.includes(asked.get("below")) ? asked.get("below") : "";
  const shown = below ? all.slice(0, all.findIndex((use) => use.version === below)) : all;
  byId("below").replaceChildren(make("option", { value: "", textContent: `all, from ${versions[0]} to ${versions.at(-1)}` }),
    ...versions.slice(1).map((version) => make("option", { value: version, textContent: `below ${version}`, selected: version === below })));
  byId("below").onchange = () => { location.hash = addressOf(name, ecosystem, byId("below").value); };
  byId("chosen").textContent = `${name} (${ecosystem})`;
  byId("users").textContent = count(new Set(shown.map((use) => use.repository)).size, "repository", "repositories") + doubt;
  byId("uses").replaceChildren(...shown.map(rowOf));
  byId("results").replaceChildren();
  byId("found").textContent = "";
  byId("package").hidden = false;
}

byId("query").addEventListener("input", () => {
  history.replaceState(null, "", location.pathname);
  listNames();
});
addEventListener("hashchange", show);
show();
