// The page as a whole: which view shows, the header, and the score.
//
// server    calls, the state, and progress     files     opening tables and models
// options   the options' controls              columns   the Data view
// messages  refusals and warnings              picture   selecting and folding nodes
// node      the selected node's panel          viewport  panning and zooming
// split     the editor of one split            charts    the small charts
// save      downloads                          dom       elements and numbers

import { drawColumns } from "./columns.js";
import { byId, counted, fill, make } from "./dom.js";
import "./files.js";
import { showMessages, showRemark } from "./messages.js";
import "./node.js";
import { drawOptions } from "./options.js";
import { drawPicture, forgetPicture } from "./picture.js";
import { showDownloads } from "./save.js";
import { announce, ask, change, on, state } from "./server.js";

const OPENING = ["open_table", "open_sample", "open_model"];
const STARTING = ["build", "start_by_hand"];
let view = sessionStorage.getItem("view") ?? "tree";
let showsOptions = false; // Beside the tree. They always show beside the data.

function show(wanted) {
  view = !state.table ? "open" : wanted === "tree" && !state.tree ? "data" : wanted;
  sessionStorage.setItem("view", view);
  for (const name of ["open", "data", "tree"]) {
    byId(name).hidden = name !== view;
    byId(`show-${name}`).ariaPressed = String(name === view);
  }
  byId("node").hidden = view !== "tree";
  byId("options").hidden = !(view === "data" || (view === "tree" && showsOptions));
  byId("toggle-options").ariaExpanded = String(showsOptions);
}

// The picture is drawn to fit its frame, so that has to show first.
function showAndDraw(wanted) {
  show(wanted);
  if (view === "tree") drawPicture();
}

function drawHeader() {
  const { table, tree, waiting_model } = state;
  document.title = table ? `${table.name} – treexml` : "treexml";
  byId("file-name").textContent = table?.name ?? "";
  byId("waiting-model").textContent = waiting_model ? `Now open the table on which to go on with ${waiting_model}.` : "";
  const canLearn = table && !table.refusal;
  const isEnabled = {
    "show-data": table, "show-tree": tree, "show-save": tree, undo: state.can_undo, redo: state.can_redo,
    build: canLearn, "by-hand": canLearn, apply: canLearn && tree && !tree.is_current,
  };
  for (const [id, enabled] of Object.entries(isEnabled)) byId(id).disabled = !enabled;
  byId("apply").hidden = !tree;
}

// `before` is the tree that the last step has replaced, if any.
function drawScore(before) {
  const { target, scores, rows, size, is_held_out, is_blind, is_current } = state.tree;
  const isComparable = String(before?.yardstick) === String(state.tree.yardstick) && before.scores[0].title === scores[0].title;
  const was = isComparable && before.scores[0].value !== scores[0].value && make("span.was", {}, `was ${before.scores[0].value}`);
  byId("size").textContent = `${target}: ${size}`;
  const caution =
    !is_held_out ? `On the ${counted(rows, "training row")}, which flatters any tree. For a fair score, hold some out.`
    : !is_blind ? `On ${counted(rows, "held-out row")}. The tree that you started from may have learnt from them, which flatters it.`
    : `On ${counted(rows, "held-out row")}. A score that you tune against flatters the tree.`;
  fill(byId("score"),
    make("p.scores", {}, scores.map(({ title, value, interval }, i) =>
      make("span", {}, `${title} `, make("b", {}, value), interval && make("span.quiet", { title: "95% interval" }, ` (${interval})`), !i && was))),
    make(is_held_out && is_blind ? "p.small.quiet" : "p.small.doubt", {}, caution),
    !is_current && make("p.small.doubt", {}, "The options have changed. Build the tree again, or keep your splits."));
}

on("change", ({ method, isMade, before }) => {
  const isNew = isMade && [...OPENING, ...STARTING, "catch_up"].includes(method);
  const hadFocus = document.activeElement;
  drawHeader();
  if (state.table) [drawOptions, drawColumns].forEach((draw) => draw());
  if (isNew) forgetPicture();
  // A message's control has changed an option of the tree, so the buttons that apply it are needed.
  if (method === "set_options" && view === "tree") showsOptions = true;
  else if (isNew) showsOptions &&= view === "tree";
  const next = state.table?.refusal && method !== "state" ? "data" : isNew || ["redo", "apply_options"].includes(method) ? "tree" : view;
  (isMade && method !== "set_options" ? showAndDraw : show)(next);
  if (state.tree) drawScore(before?.tree);
  if (isMade && [...STARTING, "open_model"].includes(method) && !before.is_saved) {
    showRemark("An earlier tree has edits that you have not downloaded. Undo goes back to it.");
  }
  if (method === "catch_up") {
    byId("save").close();
    showMessages({});
    showRemark("The work was changed in another tab. This one now shows it as it stands.");
  }
  if (isNew && (hadFocus === document.body || !hadFocus.checkVisibility())) byId(view === "tree" ? "picture" : "build").focus();
});

for (const name of ["open", "data", "tree"]) byId(`show-${name}`).onclick = () => showAndDraw(name);
for (const [id, method] of Object.entries({ build: "build", "by-hand": "start_by_hand", apply: "apply_options", undo: "undo", redo: "redo" })) {
  byId(id).onclick = () => {
    if (STARTING.includes(method)) sessionStorage.setItem("view", "tree"); // In case of a reload meanwhile.
    change(method);
  };
}
byId("show-save").onclick = showDownloads;
byId("toggle-options").onclick = () => {
  showsOptions = !showsOptions;
  showAndDraw(view);
};

addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("textarea, input:not([type=checkbox], [type=radio], [type=range])");
  if (!(event.ctrlKey || event.metaKey) || isTyping || byId("save").open) return;
  const id = { z: event.shiftKey ? "redo" : "undo", y: "redo" }[event.key.toLowerCase()];
  if (!id) return;
  event.preventDefault();
  byId(id).click();
});

addEventListener("beforeunload", (event) => {
  const note = document.activeElement.closest("textarea");
  if (!state.is_saved || (note && note.value !== note.defaultValue)) event.preventDefault();
});

const first = await ask("state");
Object.assign(state, first.result);
announce("messages", first);
announce("change", { method: "state", isMade: true });
