// Calls to the server, one at a time, and the progress bar of a long one.

import { byId } from "./dom.js";

const BASE = new URL("..", import.meta.url); // It holds the token.
const PROGRESS_MILLISECONDS = 400;
const LONGEST_CLICK_MILLISECONDS = 400;
const GONE = "treexml explore does not answer. If it has ended, start it again and open its new address.";

// The server's last word on the table, the options and the tree. See Session.state.
export const state = { options: {}, table: null, tree: null, is_saved: true };
// It announces "change" after each change of the state, and "messages" with what a call said.
const events = new EventTarget();
export const about = await (await fetch(new URL("about", BASE))).json();

let queue = Promise.resolve();
let nWaiting = 0;
let revision = null; // That of the work as this tab shows it. The server refuses a call with an older one.
let nCatchUps = 0; // How often another tab's changes have replaced what this one showed.

// A press that leaves a field sends its change. To redraw before the release would lose the click.
let click = null;
addEventListener("pointerdown", () => {
  click = new Promise((end) => {
    addEventListener("click", () => setTimeout(end), { once: true, capture: true });
    setTimeout(end, LONGEST_CLICK_MILLISECONDS);
  });
});

// Calls a method of the server's Session with keywords, a file, or a function that gives the keywords
// when its turn comes. If that gives null, the call is no longer wanted.
// The reply has `result`, `refusal`, `warnings`, and perhaps `state`, `is_cancelled` or `is_stale`.
export function ask(method, body = {}) {
  document.body.ariaBusy = String(++nWaiting > 0);
  const nCatchUpsBefore = nCatchUps;
  queue = queue.then(async () => {
    const content = body instanceof Function ? body() : body;
    const isWanted = content && nCatchUps === nCatchUpsBefore;
    const reply = isWanted ? await withProgress(post(method, content)) : { is_stale: true };
    if (reply.state) await click;
    revision = reply.revision ?? revision;
    if (reply.is_stale && reply.state) catchUp(reply.state);
    // The caller goes first, as it may have more to ask.
    setTimeout(() => (document.body.ariaBusy = String(--nWaiting > 0)));
    return reply;
  });
  return queue;
}

function catchUp(latest) {
  nCatchUps++;
  Object.assign(state, latest);
  announce("change", { method: "catch_up", isMade: true });
}

// Asks for a change, and tells the page. Returns whether it was made.
export async function change(method, body) {
  const reply = await ask(method, body);
  if (reply.is_stale) return false;
  const isMade = !reply.refusal && !reply.is_cancelled;
  const before = { ...state };
  Object.assign(state, reply.state);
  announce("messages", { ...reply, method });
  announce("change", { method, isMade, before });
  return isMade;
}

export const announce = (name, detail) => events.dispatchEvent(new CustomEvent(name, { detail }));
export const on = (name, listener) => events.addEventListener(name, (event) => listener(event.detail));

async function post(method, content) {
  const address = new URL(`session/${method}`, BASE);
  const isFile = content instanceof File;
  if (isFile && content.size > about.most_bytes) return { refusal: [`${content.name}: ${about.too_large}`] };
  if (revision !== null) address.searchParams.set("revision", revision);
  if (isFile) address.searchParams.set("name", content.name);
  try {
    const response = await fetch(address, { method: "POST", body: isFile ? content : JSON.stringify(content) });
    return response.ok ? await response.json() : { refusal: [await response.text()] };
  } catch {
    return { refusal: [isFile ? `${content.name} could not be sent. Is it a folder? ${GONE}` : GONE] };
  }
}

async function withProgress(work) {
  let isRunning = true;
  const timer = setInterval(async () => {
    const progress = await fetch(new URL("progress", BASE)).then((r) => r.json(), () => null);
    if (isRunning && progress) showProgress(progress);
  }, PROGRESS_MILLISECONDS);
  const reply = await work;
  isRunning = false;
  clearInterval(timer);
  byId("progress").hidden = true;
  byId("cancel").disabled = false;
  return reply;
}

function showProgress({ title, fraction, notice }) {
  const doing = byId("cancel").disabled ? "Stopping" : title;
  byId("progress-title").textContent = `${doing}… ${notice}`;
  if (fraction) byId("progress-bar").value = fraction;
  else byId("progress-bar").removeAttribute("value");
  byId("progress").hidden = false;
}

document.addEventListener("visibilitychange", () => document.hidden || ask("state")); // To catch up.

byId("cancel").onclick = () => {
  byId("cancel").disabled = true;
  fetch(new URL("cancel", BASE), { method: "POST" });
};
addEventListener("keydown", (event) => event.key === "Escape" && !byId("progress").hidden && byId("cancel").click());
