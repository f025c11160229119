// The tree as a flat list of rows, each made when it is first shown.
const PALETTE = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c6bb1", "#b8ad1e"];
const FIRST_ROWS = 40; // As many levels start open as fit in this.
const MOST_REVEALED = 200; // Search opens the way to this many matches at once.
const byId = (id) => document.getElementById(id);
const view = { shown: [], current: nodes[0], weights: new Map(), matches: new Set() };

const colour = (k) => PALETTE[k] ?? `hsl(${(k * 137.5) % 360} 45% 55%)`;
const percent = (part) => `${(100 * part).toFixed(1)}%`;
const amount = (n) => (n < 10 ? Number(n.toPrecision(2)) : Math.round(n)).toLocaleString("en");

// Strings among the children become text, never markup.
function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

function classLabel(k, className) {
  const swatch = make("span", "swatch");
  swatch.style.background = colour(k);
  return make("span", className, swatch, make("bdi", "", model.classes[k]));
}

function bar(held) {
  let end = 0;
  const stops = held.map(([k, part]) => `${colour(k)} 0 ${100 * (end += part)}%`);
  const element = make("span", "bar");
  element.style.backgroundImage = `linear-gradient(90deg, ${stops}, #0000 0)`;
  return element;
}

function makeRow(node) {
  const label = node.children.length ? [] : [classLabel(node.label, "label")];
  node.part = make("span", "part");
  const words = make("span", "words", make("bdi", "test", node.text), " ", ...label, " ", node.part);
  const count = "rows" in node ? `${amount(node.rows)} ${node.rows === 1 ? "row" : "rows"}` : "";
  const row = make("div", "node", words, bar(node.held), make("span", "figure", count));
  row.title = node.held.map(([k, part]) => `${model.classes[k]} ${percent(part)}`).join(", ");
  row.style.setProperty("--depth", node.depth);
  row.setAttribute("role", "treeitem");
  row.setAttribute("aria-level", node.depth + 1);
  row.setAttribute("aria-posinset", node.place);
  row.setAttribute("aria-setsize", node.parent?.children.length ?? 1);
  row.addEventListener("click", () => {
    node.open = !node.open;
    moveTo(node);
  });
  return row;
}

function draw() {
  for (const node of nodes) node.visible = !node.parent || (node.parent.visible && node.parent.open);
  while (!view.current.visible) view.current = view.current.parent;
  for (const node of view.shown) if (!node.visible) node.row.remove();
  view.shown = nodes.filter((node) => node.visible);
  let previous = null;
  for (const node of view.shown) {
    const row = (node.row ??= makeRow(node));
    if (!row.isConnected) previous ? previous.after(row) : byId("tree").append(row);
    previous = row;
    const weight = view.weights.get(node);
    const part = weight < 1 ? `${percent(weight)} of the record` : "";
    if (node.part.textContent !== part) node.part.textContent = part;
    if (node.children.length) row.setAttribute("aria-expanded", Boolean(node.open));
    row.tabIndex = node === view.current ? 0 : -1;
    row.classList.toggle("on-path", weight > 0);
    row.classList.toggle("match", view.matches.has(node));
  }
}

function reveal(targets) {
  for (const target of targets.slice(0, MOST_REVEALED)) {
    for (let node = target.parent; node; node = node.parent) node.open = true;
  }
}

function moveTo(node) {
  view.current = node;
  draw();
  node.row.focus();
}

function openAbove(depth) {
  for (const node of nodes) node.open = node.depth < depth;
  draw();
}

function openFirstLevels() {
  const depths = nodes.map((node) => node.depth).sort((a, b) => a - b);
  openAbove(Math.max(1, (depths[FIRST_ROWS] ?? Infinity) - 1));
}

byId("tree").addEventListener("keydown", (event) => {
  const { current: node, shown } = view;
  const at = shown.indexOf(node);
  const setOpen = (open) => Object.assign(node, { open });
  const move = {
    ArrowDown: () => shown[at + 1],
    ArrowUp: () => shown[at - 1],
    Home: () => shown[0],
    End: () => shown.at(-1),
    ArrowRight: () => (node.open ? node.children[0] : setOpen(true)),
    ArrowLeft: () => (node.open && node.children.length ? setOpen(false) : node.parent),
    Enter: () => setOpen(!node.open),
    " ": () => setOpen(!node.open),
  }[event.key];
  if (!move || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  moveTo(move() ?? node);
});

function matching(query) {
  const answer = (node) => (node.children.length ? "" : model.classes[node.label]);
  return nodes.filter((node) => query && `${node.text} ${answer(node)}`.toLowerCase().includes(query));
}

byId("search").addEventListener("input", ({ target }) => {
  const query = target.value.trim().toLowerCase();
  const matches = matching(query);
  const count = `${amount(matches.length)} ${matches.length === 1 ? "match" : "matches"}`;
  byId("found").textContent = query && count + (matches.length ? "; Enter goes to the next" : "");
  view.matches = new Set(matches);
  reveal(matches);
  draw();
});

byId("search").addEventListener("keydown", ({ key }) => {
  if (key !== "Enter" || !view.matches.size) return;
  const matches = [...view.matches];
  view.current = matches.find((node) => node.id > view.current.id) ?? matches[0];
  reveal([view.current]);
  draw();
  view.current.row.scrollIntoView({ block: "center" });
});

byId("expand").addEventListener("click", () => openAbove(Infinity));
byId("collapse").addEventListener("click", () => openAbove(1));
for (const k of model.classes.keys()) byId("legend").append(make("li", "", classLabel(k, "")));
