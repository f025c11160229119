// Shows the tree as a flat list of indented rows. A row is made when it is first shown.
const FIRST_ROWS = 31; // At first, as many levels are open as fit in this many rows.
const FIRST_NUMBERED_LEVEL = 8; // From here on an indent is hard to count, so rows give their level.

// The open nodes are kept by cause, so that a new search or record closes only what it opened.
const opened = { byHand: new Set(), bySearch: new Set(), byRecord: new Set() };
const view = {
  shown: [],
  current: root,
  weights: new Map(), // The share of the form's record that reaches each node.
  matches: new Set(),
  only: null, // If a class is chosen in the legend: its leaves, and the nodes above them.
  isPrinting: false,
};

function isOpen(node) {
  return (
    view.isPrinting ||
    opened.byHand.has(node) ||
    opened.bySearch.has(node) ||
    opened.byRecord.has(node)
  );
}

function setOpen(node, open) {
  if (open) for (const step of [...ancestors(node), node]) opened.byHand.add(step);
  else for (const reason of Object.values(opened)) reason.delete(node);
}

function openAbove(depth) {
  for (const reason of Object.values(opened)) reason.clear();
  opened.byHand = new Set(nodes.filter((node) => node.depth < depth));
  draw();
}

// The observed rates of a node's classes. Its `detail` has a mean, a deviation or a prediction.
function figures(node) {
  const pairs = isNumeric ? [] : inShownOrder(node.observed);
  const list = chances(pairs, (k) => make("bdi", "", classes[k]));
  if (node.detail) list.append(make("span", "detail", node.detail));
  return list;
}

function makeRow(node) {
  node.shareElement = make("span", "share");
  const words = make("span", "words", make("bdi", "test", node.text), " ");
  if (isLeaf(node)) {
    words.append(decisionLabel(node.decision), " ");
    if (node.fixed) words.append(make("span", "fixed", "fixed"), " ");
    words.append(make("span", "leaf quiet", `leaf ${node.number}`), " ");
  }
  words.append(node.shareElement);
  if (node.note) words.append(make("bdi", "note", node.note));
  const rows = make("span", "rows", "rows" in node ? counted(node.rows, "row") : "");
  const observed = node.rows === 0 ? [] : [figures(node), bar(node.observed)];
  const row = make("div", "node", words, make("span", "figures", ...observed, rows));
  if (node.inFull) row.title = node.inFull;
  row.style.setProperty("--depth", node.depth);
  if (node.depth >= FIRST_NUMBERED_LEVEL) row.dataset.level = node.depth;
  row.setAttribute("role", "treeitem");
  row.setAttribute("aria-level", node.depth + 1);
  row.setAttribute("aria-posinset", node.position);
  row.setAttribute("aria-setsize", node.parent?.children.length ?? 1);
  row.addEventListener("click", () => {
    setOpen(node, !isOpen(node));
    moveTo(node);
  });
  return row;
}

function isVisible(node) {
  if (node === root || view.isPrinting) return true;
  return node.parent.visible && isOpen(node.parent) && (!view.only || view.only.has(node));
}

function draw() {
  for (const node of nodes) node.visible = isVisible(node);
  while (!view.current.visible) view.current = view.current.parent;
  for (const node of view.shown) if (!node.visible) node.row.remove();
  view.shown = nodes.filter((node) => node.visible);
  const deepest = view.shown.reduce((most, node) => Math.max(most, node.depth), 1);
  byId("tree").style.setProperty("--deepest", deepest);
  let previous = null;
  for (const node of view.shown) {
    node.row ??= makeRow(node);
    if (!previous && !node.row.isConnected) byId("tree").append(node.row);
    else if (!node.row.isConnected) previous.after(node.row);
    previous = node.row;
    refresh(node);
  }
}

function refresh(node) {
  const { row } = node;
  const weight = view.weights.get(node);
  const share = weight < 1 ? `${percent(weight)} of the record` : "";
  if (node.shareElement.textContent !== share) node.shareElement.textContent = share;
  if (!isLeaf(node)) row.setAttribute("aria-expanded", isOpen(node));
  row.tabIndex = node === view.current ? 0 : -1;
  row.classList.toggle("on-path", weight > 0);
  row.classList.toggle("match", view.matches.has(node));
}

function moveTo(node) {
  view.current = node;
  draw();
  node.row.focus();
}

// Opens or closes a node as a key asks, and returns the node that is to get the focus.
function follow(key) {
  const { current: node, shown } = view;
  const at = shown.indexOf(node);
  const isExpanded = isOpen(node) && !isLeaf(node);
  switch (key) {
    case "ArrowDown":
      return shown[at + 1] ?? node;
    case "ArrowUp":
      return shown[at - 1] ?? node;
    case "Home":
      return root;
    case "End":
      return shown.at(-1);
    case "ArrowRight":
      if (isExpanded) return shown[at + 1] ?? node;
      setOpen(node, true);
      return node;
    case "ArrowLeft":
      if (!isExpanded) return node.parent ?? node;
      setOpen(node, false);
      return node;
    case "Enter":
    case " ":
      setOpen(node, !isExpanded);
      return node;
    default:
      return null;
  }
}

byId("tree").addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const node = follow(event.key);
  if (!node) return;
  event.preventDefault();
  moveTo(node);
});
byId("expand").addEventListener("click", () => openAbove(Infinity));
byId("collapse").addEventListener("click", () => openAbove(1));

for (const [event, isPrinting] of [
  ["beforeprint", true],
  ["afterprint", false],
]) {
  window.addEventListener(event, () => {
    view.isPrinting = isPrinting;
    draw();
  });
}

const depths = nodes.map((node) => node.depth).sort((a, b) => a - b);
openAbove(Math.max(1, (depths[FIRST_ROWS] ?? Infinity) - 1));
