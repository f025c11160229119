// The panel of the selected node: its rule and rates, the edits, and its candidate splits.

import { chartMeaning, className, profile, summary } from "./charts.js";
import { button, byId, field, fill, make, percent, quantity, row, select, table, whole } from "./dom.js";
import { keepOpen, selected } from "./picture.js";
import { announce, ask, change, on, state } from "./server.js";
import { splitEditor } from "./split.js";

const CANDIDATES_AT_ONCE = 8;
const MOST_CLASSES = 5; // The table of rates has the commonest.
const panel = byId("node");
let node = null; // As the server described it.
let opened = null; // The key of the split whose editor shows.
let nRequests = 0;

async function load(nCandidates) {
  const request = ++nRequests; // Of several quick selections, only the last is worked out.
  const { result, refusal } = await ask("node", () => request === nRequests && { node: selected, n_candidates: nCandidates });
  if (refusal) announce("messages", { refusal });
  if (!result || request !== nRequests) return;
  if (String(result.path) !== String(node?.path)) [opened, panel.scrollTop] = [null, 0];
  node = result;
  draw();
}

on("select", () => load(CANDIDATES_AT_ONCE));

async function edit(action, parameters = {}) {
  const [{ path }, { size }] = [node, state.tree];
  if (action === "split" || action === "grow") keepOpen(path);
  if (!(await change("edit", { action, node: path, arguments: parameters }))) return;
  if (action === "split") opened = null;
  if (action === "grow" && state.tree.size === size) {
    announce("messages", { remark: "The learner found no split worth keeping here, within the options. You can still split by hand." });
  }
}

function draw() {
  const { path, rule, leaf, children, is_fixed, split, candidates, n_candidates } = node;
  const more = () => load(candidates.length + 3 * CANDIDATES_AT_ONCE);
  fill(panel,
    make("h2", {}, leaf ? `Leaf ${leaf}` : path.length ? "Node" : "The root", leaf && [": ", answer()], is_fixed && make("span.fixed", {}, "fixed")),
    make("p.rule", { dir: "auto" }, path.length ? rule : "All rows"),
    rates(),
    make("div.row", {},
      button("Grow", () => edit("grow"), { disabled: is_fixed, title: "Let the learner grow below each leaf here" }),
      button("Prune", () => edit("prune"), { disabled: !children.length, title: "Make this node a leaf" }),
      fixControl()),
    field("Note", make("textarea", {
      key: "note", rows: 1, defaultValue: node.note, dir: "auto", placeholder: path.length ? "On this branch" : "On the model",
      onchange: ({ target }) => edit("note", { text: target.value }),
    })),
    split && [make("h3", {}, "Its split"), splitItem(split, "current")],
    !is_fixed && [
      make("h3", {}, split ? "Other splits, best first" : "Splits, best first"),
      make("p.quiet.small", {}, n_candidates
        ? `Each has ${chartMeaning()} along its column, and the share of the ${state.tree.classes.length ? "entropy" : "variance"} that it removes.`
        : "No column divides these rows within the options."),
      ...candidates.map((candidate) => splitItem(candidate, `candidate ${candidate.attribute}`)),
      candidates.length < n_candidates && button(`More (${n_candidates - candidates.length})`, more, { key: "more" }),
    ]);
  panel.dataset.path = path;
}

const answer = () => (state.tree.classes.length ? className(state.tree.classes.indexOf(node.answer)) : quantity(node.answer));

function rates() {
  const segments = node.held_out ? [node, node.held_out] : [node];
  const line = (title, format) => row([title, ...segments.map((segment) => (segment.rows ? format(segment) : "–"))]);
  const commonest = [...state.tree.classes.keys()].sort((a, b) => node.rates[b] - node.rates[a]).slice(0, MOST_CLASSES);
  return table("rates", ["", "Training", "Held out"].slice(0, segments.length + 1), [
    row(["Rows", ...segments.map((segment) => whole(segment.rows))]),
    ...commonest.sort((a, b) => a - b).map((k) => line(className(k), (segment) => percent(segment.rates[k]))),
    !state.tree.classes.length && line("Mean", (segment) => quantity(segment.mean)),
  ]);
}

function fixControl() {
  if (node.is_fixed) return button("Free the answer", () => edit("fix", { answer: null }), { key: "fix" });
  const { classes } = state.tree;
  const input = classes.length
    ? select(classes.map((label) => [label, label]), node.answer, { ariaLabel: "The answer to fix" })
    : make("input", { ariaLabel: "The answer to fix", required: true, placeholder: quantity(node.answer) });
  const onsubmit = (event) => {
    event.preventDefault();
    edit("fix", { answer: input.value });
  };
  const title = "Make this node a leaf that gives this answer, whatever its rows";
  return make("form.row.fix", { onsubmit }, make("button", { key: "fix", title }, "Fix as"), input);
}

function splitItem(split, key) {
  const isOpen = opened === key;
  const onclick = () => {
    opened = isOpen ? null : key;
    draw();
    panel.querySelector(".split.open")?.scrollIntoView({ block: "nearest" });
  };
  const [first, ...others] = split.branches;
  const heading = make("button.heading", { key, onclick, ariaExpanded: String(isOpen) },
    make("span.words", {},
      make("bdi", {}, split.attribute),
      !isOpen && make("bdi.quiet.small", { title: split.branches.map((b) => `${b.rule}: ${summary(b)}`).join("\n") },
        others.length > 1 ? `${others.length + 1} branches` : first.rule.replace(`${split.attribute} `, ""))),
    !isOpen && profile(split.bins),
    make("span.gain", {}, percent(split.gain)));
  return make(isOpen ? "div.split.open" : "div.split", {},
    heading, isOpen && splitEditor(node.path, split, (parameters) => edit("split", parameters)));
}

panel.onkeydown = (event) => event.key === "Escape" && byId("picture").focus();
