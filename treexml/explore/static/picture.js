// The tree's picture: selecting its nodes and folding its branches, by pointer and by keyboard.
// A node is known by its path: the positions of the branches that lead to it.

import { byId } from "./dom.js";
import { announce, ask } from "./server.js";
import { fitAll, forgetView, reveal, showPicture, zoomIn, zoomOut } from "./viewport.js";

const KNOB_RADIUS = 8;
const frame = byId("picture");
const stored = JSON.parse(sessionStorage.getItem("picture")) ?? { selected: [], isOpen: [] };
const isOpen = new Map(stored.isOpen); // By a path as text: what the user chose for that node.
let nodes = new Map(); // By a path as text: the nodes that show.
export let selected = stored.selected;

const nodeAt = (path) => nodes.get(String(path));
const cardOf = (node) => node && frame.querySelector(`[data-node="${node.number}"] [data-card]`);
addEventListener("pagehide", () => sessionStorage.setItem("picture", JSON.stringify({ selected, isOpen: [...isOpen] })));

export function forgetPicture() {
  selected = [];
  isOpen.clear();
  forgetView();
}

// Keeps a node's branches in view, and those on the way to it.
export function keepOpen(path) {
  for (let depth = 0; depth <= path.length; depth++) isOpen.set(String(path.slice(0, depth)), true);
}

export async function drawPicture() {
  const paths = (wanted) => [...isOpen].filter(([, choice]) => choice === wanted).map(([text]) => JSON.parse(`[${text}]`));
  const { result, refusal } = await ask("picture", { opened: paths(true), folded: paths(false) });
  if (!result) return announce("messages", { refusal });
  // This is the library's SVG export, in which users' text is escaped.
  const svg = new DOMParser().parseFromString(result.svg, "image/svg+xml").documentElement;
  svg.role = "none";
  svg.querySelector("title").remove(); // It would pop up all over the picture.
  nodes = new Map(result.nodes.map((node) => [String(node.path), node]));
  for (const node of nodes.values()) addControls(node, svg.querySelector(`[data-node="${node.number}"]`));
  while (!nodeAt(selected)) selected = selected.slice(0, -1);
  showPicture(svg, () => frame.querySelector(`[data-path="${selected}"] [data-card]`));
  select(selected);
}

function addControls(node, group) {
  Object.assign(group, { id: `node-${node.number}`, role: "treeitem", ariaLevel: node.path.length + 1 });
  group.dataset.path = node.path;
  group.ariaLabel = [...group.querySelectorAll("title, text")].map((text) => text.textContent).join(", ");
  group.onclick = () => select(node.path);
  if (node.is_leaf) return;
  group.ariaExpanded = String(!node.is_folded);
  const card = group.querySelector("[data-card]");
  const shape = (tag, attributes) => {
    const element = document.createElementNS(card.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return element;
  };
  const knob = shape("g", { class: "knob", transform: `translate(${card.getAttribute("width")} ${card.getAttribute("height")})` });
  knob.append(shape("circle", { r: KNOB_RADIUS }), shape("path", { d: node.is_folded ? "M-4 0H4M0 -4V4" : "M-4 0H4" }));
  knob.onclick = (event) => {
    event.stopPropagation();
    toggle(node);
  };
  card.parentNode.append(knob);
}

function toggle(node) {
  if (node.is_leaf) return;
  selected = node.path;
  isOpen.set(String(node.path), node.is_folded);
  drawPicture();
}

function select(path) {
  selected = path;
  for (const group of frame.querySelectorAll("[data-path]")) {
    const own = nodeAt(group.dataset.path).path;
    group.classList.toggle("on-path", own.every((branch, depth) => branch === path[depth]));
    group.ariaSelected = String(String(own) === String(path));
  }
  frame.setAttribute("aria-activedescendant", `node-${nodeAt(path).number}`);
  reveal(cardOf(nodeAt(path)));
  announce("select", path);
}

// The arrows follow the picture, which grows downward or, if it would be too wide, to the right.
function move(key) {
  const [root, first] = [[], [0]].map((path) => cardOf(nodeAt(path))?.getBoundingClientRect());
  const isSideways = first && first.top < root.bottom;
  const [toParent, toChild, toPrevious] = isSideways ? ["Left", "Right", "Up"] : ["Up", "Down", "Left"];
  if (key === `Arrow${toParent}`) return select(selected.slice(0, -1));
  if (key === `Arrow${toChild}`) return nodeAt([...selected, 0]) ? select([...selected, 0]) : toggle(nodeAt(selected));
  const level = [...nodes.values()].filter((node) => node.path.length === selected.length);
  const neighbour = level[level.indexOf(nodeAt(selected)) + (key === `Arrow${toPrevious}` ? -1 : 1)];
  if (neighbour) select(neighbour.path);
}

const KEYS = {
  ArrowUp: move, ArrowDown: move, ArrowLeft: move, ArrowRight: move,
  Home: () => select([]),
  " ": () => toggle(nodeAt(selected)),
  Enter: () => byId("node").focus(),
  "+": zoomIn, "=": zoomIn, "-": zoomOut, 0: fitAll,
};

frame.onkeydown = (event) => {
  if (!KEYS[event.key] || event.ctrlKey || event.metaKey || event.altKey || !nodes.size) return;
  event.preventDefault();
  KEYS[event.key](event.key);
};
