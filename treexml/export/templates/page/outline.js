// The tree as a flat list of rows, each made when it is first shown.
const FIRST_ROWS = 31; // As many levels start open as fit in this.

// A node is open for any of three reasons, so that a change in one leaves the others alone.
const opened = { byHand: new Set(), bySearch: new Set(), byRecord: new Set() };
const view = {
  shown: [],
  current: root,
  weights: new Map(), // The part of the form's record that gets to each node.
  matches: new Set(),
  only: null, // The nodes that the chosen class leaves in view.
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

function figures(node) {
  if (!isNumeric) return chances(node.answer, (k) => make("bdi", "", classes[k]));
  return make(
    "span",
    "chances",
    isLeaf(node) ? (node.deviation ?? "") : decisionLabel(node.decision, "mean"),
  );
}

function makeRow(node) {
  node.part = make("span", "part");
  const words = make("span", "words", make("bdi", "test", node.text), " ");
  if (isLeaf(node)) words.append(decisionLabel(node.decision), " ");
  words.append(node.part);
  if (node.note) words.append(make("bdi", "note", node.note));
  const rows = make("span", "rows", "rows" in node ? counted(node.rows, "row") : "");
  const row = make(
    "div",
    "node",
    words,
    make("span", "figures", figures(node), bar(node.answer), rows),
  );
  if (node.inFull) row.title = node.inFull;
  row.style.setProperty("--depth", node.depth);
  row.setAttribute("role", "treeitem");
  row.setAttribute("aria-level", node.depth + 1);
  row.setAttribute("aria-posinset", node.place);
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
  const part = weight < 1 ? `${percent(weight)} of the record` : "";
  if (node.part.textContent !== part) node.part.textContent = part;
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

// The node that a key leads to, after opening or closing what it asks for.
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
