// Opening a table, a sample or a saved model: by a button, or by dropping it anywhere on the page.

import { byId, fill, make } from "./dom.js";
import { about, change, state } from "./server.js";

const mayLeaveTree = () => state.is_saved || confirm("The edits to this tree have not been downloaded. Discard them?");
const openTable = (file) => mayLeaveTree() && change("open_table", file);
const openModel = (file) => change("open_model", file);

for (const [kind, open] of [["table", openTable], ["model", openModel]]) {
  const input = byId(`${kind}-file`);
  byId(`choose-${kind}`).onclick = () => input.click();
  input.onchange = () => {
    if (input.files.length) open(input.files[0]);
    input.value = ""; // So that the same file can be chosen again.
  };
}

addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
addEventListener("dragleave", () => document.body.classList.remove("dropping"));
addEventListener("drop", (event) => {
  document.body.classList.remove("dropping");
  const files = [...event.dataTransfer.files];
  if (files.length) event.preventDefault();
  const isModel = (file) => file.name.toLowerCase().endsWith(".xml");
  const [table, model] = [files.find((file) => !isModel(file)), files.find(isModel)];
  if (table && !openTable(table)) return;
  if (model) openModel(model);
});

byId("limit").textContent = `up to ${about.most_bytes / 2 ** 20} MB`;
fill(byId("samples"), Object.entries(about.samples).map(([name, summary]) =>
  make("button", { onclick: () => mayLeaveTree() && change("open_sample", { name }) },
    make("b", {}, name), make("span.quiet", {}, summary))));
