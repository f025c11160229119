// Panning and zooming the picture. Its viewBox is what moves, so it is sharp at any size.

import { byId } from "./dom.js";

const [SMALLEST, LARGEST] = [0.05, 4]; // A tree that needs less can still be seen whole.
const LARGEST_FIT = 1.3;
const SMALLEST_AUTOMATIC = 0.55;
const STEP = 1.25;
const WHEEL_PIXELS_PER_STEP = 120;
const DRAG_PIXELS = 4; // A shorter move is a click.
const MARGIN = 16;

const frame = byId("picture");
let svg = null;
let box = null; // Around the picture's nodes, in its own units.
let view = { x: 0, y: 0, zoom: 1 }; // The point of the picture that is at the frame's top left.
export let isAutomatic = true; // Until the user pans or zooms, the view follows the tree.

function apply() {
  svg?.setAttribute("viewBox", `${view.x} ${view.y} ${frame.clientWidth / view.zoom} ${frame.clientHeight / view.zoom}`);
}

function pan(right, down) {
  view.x -= right / view.zoom;
  view.y -= down / view.zoom;
  apply();
}

function zoomBy(factor, x = frame.clientWidth / 2, y = frame.clientHeight / 2) {
  const zoom = Math.min(Math.max(view.zoom * factor, Math.min(SMALLEST, zoomFor(box))), LARGEST);
  view = { x: view.x + x / view.zoom - x / zoom, y: view.y + y / view.zoom - y / zoom, zoom };
  isAutomatic = false;
  apply();
}

// The heading is left out, because the page says all that it does.
const nodesOf = (picture) => picture.querySelector("[data-node]").parentNode;

function boxOf(picture) {
  const nodes = nodesOf(picture);
  [...picture.children].filter((part) => part !== nodes).forEach((part) => part.setAttribute("display", "none"));
  frame.append(picture); // Only what is in the document has a size.
  const result = picture.getBBox();
  picture.remove();
  return result;
}

const zoomFor = ({ width, height }) => Math.min((frame.clientWidth - 2 * MARGIN) / width, (frame.clientHeight - 2 * MARGIN) / height);
export const zoomToFit = (picture) => zoomFor(boxOf(picture));

function fit(smallest) {
  if (!svg || !frame.clientWidth) return;
  const zoom = Math.max(Math.min(zoomFor(box), LARGEST_FIT), smallest);
  view = { x: box.x + (box.width - frame.clientWidth / zoom) / 2, y: box.y - MARGIN / zoom, zoom };
  apply();
}

export const zoomIn = () => zoomBy(STEP);
export const zoomOut = () => zoomBy(1 / STEP);
export function fitAll() {
  fit(0);
  isAutomatic = view.zoom >= SMALLEST_AUTOMATIC;
}
export function forgetView() {
  isAutomatic = true;
}

// Shows a new picture. `findAnchor` gives the element that should stay where it is on the screen.
export function showPicture(picture, findAnchor) {
  const before = findAnchor()?.getBoundingClientRect();
  [svg, box] = [picture, boxOf(picture)];
  frame.replaceChildren(svg);
  apply();
  const after = findAnchor()?.getBoundingClientRect();
  if (isAutomatic) fit(SMALLEST_AUTOMATIC);
  else if (before && after) pan(before.x - after.x, before.y - after.y);
}

// Pans as little as will bring an element into view.
export function reveal(element) {
  const [inner, outer] = [element.getBoundingClientRect(), frame.getBoundingClientRect()];
  const shift = (start, end) =>
    inner[start] < outer[start] ? outer[start] + MARGIN - inner[start]
    : inner[end] > outer[end] ? outer[end] - MARGIN - inner[end] : 0;
  pan(shift("left", "right"), shift("top", "bottom"));
}

frame.addEventListener("wheel", (event) => {
  event.preventDefault();
  const { x, y } = frame.getBoundingClientRect();
  zoomBy(STEP ** (-event.deltaY / WHEEL_PIXELS_PER_STEP), event.clientX - x, event.clientY - y);
}, { passive: false });

let last = null; // Where the pointer was, while its button is down.
frame.onpointerdown = (event) => void (last = event);
frame.onpointermove = (event) => {
  if (!last || !event.buttons) return void (last = null);
  const [right, down] = [event.clientX - last.clientX, event.clientY - last.clientY];
  if (!frame.hasPointerCapture(event.pointerId) && Math.hypot(right, down) < DRAG_PIXELS) return;
  frame.setPointerCapture(event.pointerId); // The click at the end then selects no node.
  [last, isAutomatic] = [event, false];
  pan(right, down);
};

new ResizeObserver(() => (isAutomatic ? fit(SMALLEST_AUTOMATIC) : apply())).observe(frame);
byId("zoom-in").onclick = zoomIn;
byId("zoom-out").onclick = zoomOut;
byId("zoom-fit").onclick = fitAll;
