// The panel of the selected node: its rule and rates, the edits, and its candidate splits.

import { className, figure, level, levelTitle, profile } from "./charts.js";
import { button, byId, field, fill, make, percent, quantity, row, select, sum, table, whole } from "./dom.js";
import { showRemark } from "./messages.js";
import { keepOpen, selected } from "./picture.js";
import { announce, ask, change, on, state } from "./server.js";
import { shortRule, splitEditor } from "./split.js";

const CANDIDATES_AT_ONCE = 8;
const MOST_CLASSES = 4; // The table of rates has the commonest.
const panel = byId("node");
let node = null; // As the server described it.
let opened = null; // The key of the split whose editor shows.
let nRequests = 0;

// `column` is one whose candidate is wanted, however low it ranks.
async function load(nCandidates, column = null) {
  const request = ++nRequests; // Of several quick selections, only the last is worked out.
  const { result, refusal } = await ask("node", () => request === nRequests && { node: selected, n_candidates: nCandidates, column });
  if (refusal) announce("messages", { refusal });
  if (!result || request !== nRequests) return;
  if (String(result.path) !== String(node?.path)) [opened, panel.scrollTop] = [null, 0];
  node = result;
  [node.split ?? [], node.candidates].flat().forEach(sortLabels);
  if (column !== null) opened = `candidate ${column}`;
  draw();
  if (column !== null) revealEditor();
}

// Labels that have no order of their own are put in that of the target, so that like ones are neighbours.
function sortLabels({ kind, ordered, bins }) {
  if (kind === "nominal" && !ordered) bins.sort((a, b) => a.is_blank - b.is_blank || level(a) - level(b));
}

const revealEditor = () => panel.querySelector(".split.open")?.scrollIntoView({ block: "nearest" });

on("select", () => load(CANDIDATES_AT_ONCE));

async function edit(action, parameters = {}) {
  const [{ path }, { size }] = [node, state.tree];
  if (action === "split" || action === "grow") keepOpen(path);
  if (!(await change("edit", { action, node: path, arguments: parameters }))) return;
  if (action === "split") {
    [opened, panel.scrollTop] = [null, 0];
    byId("picture").focus(); // The next step is one of the new branches.
  }
  if (action === "grow" && state.tree.size === size) {
    showRemark("The learner found no split worth keeping here, within the options. You can still split by hand.");
  }
}

function draw() {
  const { path, rule, leaf, children, is_fixed, split, candidates, columns } = node;
  const more = () => load(candidates.length + 3 * CANDIDATES_AT_ONCE);
  fill(panel,
    make("h2", {}, leaf ? [`Leaf ${leaf}: `, answer()] : path.length ? `Node at depth ${path.length}` : "The root", is_fixed && make("span.fixed", {}, "fixed")),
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
    split && [listTitle("Its split"), splitItem(split, "current")],
    !is_fixed && [
      listTitle(split ? "Others, best first" : "Splits, best first"),
      !columns.length && make("p.quiet", {}, `No ${split ? "other " : ""}column divides these rows within the options.`),
      ...candidates.map((candidate) => splitItem(candidate, `candidate ${candidate.attribute}`)),
      candidates.length < columns.length && make("div.row.more", {}, button(`${columns.length - candidates.length} more`, more, { key: "more" }), columnFinder()),
      columns.length > 0 && make("p.quiet.small", {},
        `Gain is the share of the ${state.tree.classes.length ? "entropy" : "variance"} that a split removes. `,
        "The order is the learner's, which also allows for the number of branches and cuts."),
    ]);
}

const listTitle = (title) =>
  make("div.list-title", {}, make("h3", {}, title), make("bdi.quiet.small", {}, levelTitle()), make("span.gain.quiet.small", {}, "Gain"));

function columnFinder() {
  const names = node.columns.toSorted((a, b) => a.localeCompare(b));
  const onchange = ({ target }) => target.selectedIndex && load(CANDIDATES_AT_ONCE, target.value);
  return select([["", "Choose a column…"], ...names.map((name) => [name, name])], "", { key: "find", ariaLabel: "Split on a column", onchange });
}

const answer = () => (state.tree.classes.length ? className(state.tree.classes.indexOf(node.answer)) : quantity(node.answer));

function rates() {
  const segments = node.held_out ? [node, node.held_out] : [node];
  const line = (title, format) => row([title, ...segments.map((segment) => (segment.rows ? format(segment) : "–"))]);
  const byRate = [...state.tree.classes.keys()].sort((a, b) => node.rates[b] - node.rates[a]);
  const others = byRate.length > MOST_CLASSES + 1 ? byRate.splice(MOST_CLASSES) : [];
  return table("rates", ["", "Training", "Held out"].slice(0, segments.length + 1), [
    row(["Rows", ...segments.map((segment) => whole(segment.rows))]),
    ...(others.length ? byRate : byRate.sort((a, b) => a - b)).map((k) => line(className(k), (segment) => percent(segment.rates[k]))),
    others.length > 0 && line(`${others.length} other classes`, (segment) => percent(sum(others.map((k) => segment.rates[k])))),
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
  return make("form.row.fix", { onsubmit }, make("button", { key: "fix", title }, "Fix answer"), input);
}

function splitItem(split, key) {
  const isOpen = opened === key;
  const onclick = () => {
    opened = isOpen ? null : key;
    draw();
    revealEditor();
  };
  const action = !node.split ? "Split here" : key === "current" ? "Change it" : "Split instead";
  const [first, ...others] = split.branches;
  const heading = make("button.heading", { key, onclick, ariaExpanded: String(isOpen) },
    make("span.words", {},
      make("bdi", {}, split.attribute),
      !isOpen && make("bdi.quiet.small", { title: split.branches.map((b) => `${b.rule}: ${figure(b)}`).join("\n") },
        others.length > 1 ? `${others.length + 1} branches` : shortRule(split, first))),
    !isOpen && profile(split.bins),
    make("span.gain", {}, percent(split.gain)));
  return make(isOpen ? "div.split.open" : "div.split", {},
    heading, isOpen && splitEditor(node.path, split, action, (parameters) => edit("split", parameters)));
}

panel.addEventListener("keydown", (event) => event.key === "Escape" && byId("picture").focus());
