// The editor of one split: drag or type its cut, or regroup its labels, and see the branches change.

import { profile, summary } from "./charts.js";
import { fill, make, percent, row, select, table, whole } from "./dom.js";
import { message } from "./messages.js";
import { ask } from "./server.js";

const KNOWN = "known"; // As `at`, this asks only whether the value is there.
const STEPS_PER_BIN = 20;
const DAY = 86_400_000;

// `split` is a candidate with its bins. `onSplit` gets the arguments of Editor.split.
export function splitEditor(path, split, onSplit) {
  const chosen = { attribute: split.attribute, at: split.at, missing: split.missing };
  const outcome = make("div", { ariaLive: "polite" });
  const submit = make("button.primary", {}, "Split here");
  const blanks = make("label.inline");
  let [lastAt, nRequests] = [split.at, 0];

  async function preview(changes) {
    Object.assign(chosen, changes);
    const request = ++nRequests;
    const { result, refusal } = await ask("preview", () => request === nRequests && { node: path, arguments: chosen });
    if (refusal) fill(outcome, message(refusal, "refusal"));
    if (result) show(result);
  }

  function show({ branches, gain, at, missing }) {
    const lines = branches.map((b, i) => row([String(i + 1), make("bdi", {}, b.rule), whole(b.rows), summary(b)]));
    fill(outcome, table("branches", ["", "Branch", "Rows", `Removes ${percent(gain)}`], lines));
    const ways = [["", "are shared"], ...branches.map((_, i) => [i, `take branch ${i + 1}`]), [KNOWN, "are the split"]];
    const onchange = ({ target: { value } }) =>
      preview(value === KNOWN ? { at: KNOWN, missing: null } : { at: lastAt === KNOWN ? null : lastAt, missing: value ? Number(value) : null });
    fill(blanks, "Blanks", select(ways, at === KNOWN ? KNOWN : (missing ?? ""), { key: "blanks", onchange }));
  }

  const onChoice = (at, changes) => preview({ at: (lastAt = at), ...changes });
  const onsubmit = (event) => {
    event.preventDefault();
    onSplit(chosen);
  };
  show(split);
  return make("form", { onsubmit },
    split.kind === "nominal" ? groupChooser(split, onChoice) : cutChooser(split, onChoice),
    outcome, make("div.row.spread", {}, blanks, submit));
}

// A slider lies over the chart. Its position counts bins, and within a bin it is linear.
function cutChooser({ at, bins, kind }, onChoice) {
  const isDate = kind === "date";
  const ranges = bins.filter((bin) => !bin.is_blank);
  const edges = ranges.slice(0, -1).map((bin) => bin.high);
  const toNumber = (text) => {
    const value = String(text).replace(/^\s*<=?\s*/, "");
    return isDate ? Date.parse(/T[^Z+]*$/.test(value) ? `${value}Z` : value) : parseFloat(value);
  };

  function cutAt(position) {
    const bin = Math.min(Math.floor(position), edges.length) - 1;
    const [low, high = low] = edges.slice(bin, bin + 2);
    const value = low + (high - low) * (position - bin - 1);
    if (isDate) return new Date(high - low < DAY && high > low ? value : Math.ceil(value / DAY) * DAY).toISOString().replace(/T00:00:00.000Z$|\.\d+Z$/, "");
    if (value === low) return low;
    const exponent = Math.floor(Math.log10((high - low) / STEPS_PER_BIN));
    const step = edges.every(Number.isInteger) ? Math.max(1, 10 ** exponent) : 10 ** exponent;
    return Number((Math.round(value / step) * step).toPrecision(15));
  }

  function positionOf(value) {
    const above = edges.findIndex((edge) => edge > value);
    if (above <= 0) return above ? edges.length : 1;
    return above + (value - edges[above - 1]) / (edges[above] - edges[above - 1]);
  }

  const line = make("span.cut");
  const place = (position) => (line.style.left = `${(100 * position) / bins.length}%`);
  const slider = make("input", { type: "range", min: 0, max: bins.length, step: 1 / STEPS_PER_BIN, ariaLabel: "Drag the cut", disabled: !edges.length });
  const box = make("input", { value: at === KNOWN ? "" : String(at).replace(/^<= /, "") });
  const follow = () => Number.isNaN(toNumber(box.value)) || place((slider.value = positionOf(toNumber(box.value))));
  slider.oninput = () => {
    slider.value = Math.min(Math.max(slider.valueAsNumber, 1), edges.length);
    place(slider.valueAsNumber);
    slider.ariaValueText = box.value = cutAt(slider.valueAsNumber);
    onChoice(box.value);
  };
  box.oninput = () => {
    follow();
    onChoice(box.value.trim() || null);
  };
  follow();
  return make("div", {},
    make("div.slider", {}, profile(bins), slider, edges.length > 0 && line),
    make("label.inline", {}, "Branch 1 takes up to", box));
}

// Each label that occurs here has the number of its branch.
function groupChooser({ at, bins }, onChoice) {
  const present = bins.filter((bin) => !bin.is_blank);
  const groups = at === KNOWN ? [] : at;
  const branchOf = new Map(present.map((bin) => [bin.label, 0]));
  groups.forEach((labels, branch) => labels.forEach((label) => branchOf.set(label, branch)));
  const numbers = Array.from({ length: Math.max(present.length, groups.length) }, (_, i) => [i, i + 1]);

  function regroup(label, branch) {
    branchOf.set(label, branch);
    const used = [...new Set(present.map((bin) => branchOf.get(bin.label)))].sort((a, b) => a - b);
    const members = used.map(() => []);
    // A label that no row has here needs no branch of its own, so it may join the first.
    for (const [other, number] of branchOf) members[Math.max(0, used.indexOf(number))].push(other);
    onChoice(members, { missing: null });
  }

  const chooser = (label) => {
    const branch = branchOf.get(label);
    const input = select([numbers[branch]], branch, { ariaLabel: `Branch of ${label}` });
    // The choices are added when they are needed, as there may be thousands of labels.
    input.onfocus = input.onpointerdown = () =>
      input.length === 1 && input.replaceChildren(...numbers.map(([i, text]) => new Option(text, i, false, i === branch)));
    input.onchange = () => regroup(label, Number(input.value));
    return input;
  };
  const lines = present.map((bin) => row([chooser(bin.label), make("bdi", {}, bin.label), whole(bin.rows), summary(bin)]));
  return make("div.labels", {}, table("branches", ["Branch", "Label", "Rows", ""], lines));
}
