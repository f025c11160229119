// The Download dialog: the XML, the report, the exports, and the commands that repeat the work.

import { button, byId, fill, make, select, whole } from "./dom.js";
import { showMessages } from "./messages.js";
import { changeOptions } from "./options.js";
import { about, announce, ask, change, state } from "./server.js";

const TITLES = {
  svg: "SVG", png: "PNG", html: "Web page", dot: "Graphviz", rules: "Text", j48: "As J48 prints it", csv: "CSV", xlsx: "Excel",
  python: "Python", javascript: "JavaScript", java: "Java", xslt: "XSLT", pmml: "PMML", json: "JSON", sql: "SQL",
};
const PICTURES = ["svg", "png", "html", "dot"];
const RULES = ["rules", "j48", "csv", "xlsx"];
const DIALECTS = [["sqlite", "SQLite"], ["duckdb", "DuckDB"], ["postgres", "PostgreSQL"], ["mysql", "MySQL"], ["spark", "Spark"]];
const dialog = byId("save");
const dialect = select(DIALECTS, "sqlite", { ariaLabel: "SQL dialect" });

async function download(form) {
  const options = { sql: { dialect: dialect.value }, java: { class_name: "DecisionTree" } }[form] ?? {};
  const reply = await ask("download", { form, options });
  showMessages(reply, byId("save-messages"));
  if (!reply.result) return;
  const bytes = Uint8Array.from(atob(reply.result.base64), (character) => character.charCodeAt(0));
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  make("a", { href, download: reply.result.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  state.is_saved ||= form === "xml";
}

function recipe(title, text, ...remarks) {
  const copy = button("Copy", async () => {
    await navigator.clipboard.writeText(text);
    copy.textContent = "Copied";
  }, { ariaLabel: `Copy ${title.toLowerCase()}` });
  return make("section", {},
    make("div.row.spread", {}, make("h3", {}, title), make("span.quiet.small", {}, remarks), copy), make("pre", { tabIndex: 0 }, text));
}

export async function showDownloads() {
  const { result, refusal } = await ask("recipes");
  if (refusal) announce("messages", { refusal });
  if (!result) return;
  fill(byId("save-messages"));
  byId("all-rows").hidden = !state.tree.is_held_out || !state.tree.is_current;
  byId("all-rows").firstChild.textContent = `Its answers come from the ${whole(state.tree.training_rows)} training rows.`;
  fill(byId("recipes"),
    recipe("The command line", result.command,
      result.needs_xml && "It reads your edits from the model's file. ",
      result.is_sample && button("Download the sample", () => download("sample"), { className: "advice" })),
    recipe("The same in Python", result.python));
  dialog.append(byId("progress")); // Nothing outside an open dialog can be clicked.
  dialog.showModal();
}

const offer = (title, forms, ...more) =>
  make("div.row", {}, make("h3", {}, title), forms.map((form) => button(TITLES[form] ?? form, () => download(form))), more);
const programs = about.exports.filter((form) => ![...PICTURES, ...RULES, "sql"].includes(form));
fill(byId("exports"), offer("Picture", PICTURES), offer("Rules", RULES), offer("Code", [...programs, "sql"], dialect));
byId("save-xml").onclick = () => download("xml");
byId("save-report").onclick = () => download("report");
byId("all-rows").lastChild.onclick = async () => {
  dialog.close();
  if ((await changeOptions((options) => (options.holdout = 0))) && (await change("apply_options"))) showDownloads();
};
byId("close-save").onclick = () => dialog.close();
dialog.onclose = () => document.body.append(byId("progress"));
