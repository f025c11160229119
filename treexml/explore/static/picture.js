// The tree's picture: selecting its nodes and folding its branches, by pointer and by keyboard.
// A node is known by its path: the positions of the branches that lead to it.

import { byId } from "./dom.js";
import { announce, ask } from "./server.js";
import { fitAll, forgetView, isAutomatic, reveal, showPicture, zoomIn, zoomOut, zoomToFit } from "./viewport.js";

const KNOB_RADIUS = 8;
const [LEAST_ROOM, USUAL_ROOM, MOST_ROOM] = [4, 40, 1000]; // The number of nodes that unfold by themselves.
const [SHRINKING, GROWING] = [0.8, 3]; // What the room is multiplied by to fit the frame, and by Unfold more.
const READABLE_ZOOM = 0.78;
const READABLE_ZOOM_IF_WHOLE = 0.62; // To see all of a tree is worth smaller type.
const frame = byId("picture");
const stored = JSON.parse(sessionStorage.getItem("picture")) ?? { selected: [], isOpen: [], room: USUAL_ROOM, isRoomFixed: false };
const isOpen = new Map(stored.isOpen); // By a path as text: what the user chose for that node.
let nRequests = 0;
let nodes = new Map(); // By a path as text: the nodes that show.
let { room, isRoomFixed } = stored; // It follows the frame until the user folds something.
export let selected = stored.selected;

const nodeAt = (path) => nodes.get(String(path));
const cardOf = (node) => node && frame.querySelector(`[data-node="${node.number}"] [data-card]`);
addEventListener("pagehide", () => sessionStorage.setItem("picture", JSON.stringify({ selected, isOpen: [...isOpen], room, isRoomFixed })));

export function forgetPicture() {
  selected = [];
  refold();
}

function refold() {
  isOpen.clear();
  isRoomFixed = false;
  forgetView();
}

// Keeps a node's branches in view, and those on the way to it.
export function keepOpen(path) {
  for (let depth = 0; depth <= path.length; depth++) isOpen.set(String(path.slice(0, depth)), true);
}

async function fetchPicture() {
  const paths = (wanted) => [...isOpen].filter(([, choice]) => choice === wanted).map(([text]) => JSON.parse(`[${text}]`));
  const toSelected = selected.map((_, depth) => selected.slice(0, depth));
  const { result, refusal } = await ask("picture", { room, opened: [...paths(true), ...toSelected], folded: paths(false) });
  if (refusal) announce("messages", { refusal });
  // This is the library's SVG export, in which users' text is escaped.
  return result && { ...result, svg: new DOMParser().parseFromString(result.svg, "image/svg+xml").documentElement };
}

const isReadable = ({ svg, nodes }) => zoomToFit(svg) >= (nodes.some((node) => node.is_folded) ? READABLE_ZOOM : READABLE_ZOOM_IF_WHOLE);

// Draws as much of the tree as can be read in the frame, and folds the rest.
export async function drawPicture() {
  const request = ++nRequests;
  const adapts = isAutomatic && !isRoomFixed;
  if (adapts) room = USUAL_ROOM;
  let result = await fetchPicture();
  while (result && request === nRequests && adapts && room > LEAST_ROOM && !isReadable(result)) {
    room = Math.floor(SHRINKING * Math.min(room, result.nodes.length));
    result = await fetchPicture();
  }
  if (!result || request !== nRequests) return;
  const { svg } = result;
  svg.role = "none";
  svg.querySelector("title").remove(); // It would pop up all over the picture.
  byId("fold").disabled = !isRoomFixed;
  byId("unfold").disabled = room === MOST_ROOM || !result.nodes.some((node) => node.is_folded);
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
  isRoomFixed = true;
  drawPicture();
}

byId("fold").onclick = () => {
  refold();
  drawPicture();
};
byId("unfold").onclick = async () => {
  refold();
  [room, isRoomFixed] = [Math.min(GROWING * Math.max(room, nodes.size), MOST_ROOM), true];
  await drawPicture();
  fitAll();
};

function select(path) {
  selected = path;
  for (const group of frame.querySelectorAll("[data-path]")) {
    const own = nodeAt(group.dataset.path).path;
    group.classList.toggle("on-path", own.every((branch, depth) => branch === path[depth]));
    group.ariaSelected = String(String(own) === String(path));
  }
  frame.setAttribute("aria-activedescendant", `node-${nodeAt(path).number}`);
  for (const node of [nodeAt([...path, 0]), nodeAt(path)]) if (node) reveal(cardOf(node));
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
