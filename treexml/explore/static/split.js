// The editor of one split: drag or type its cut, or regroup its labels, and see the branches change.

import { MOST_BARS, figure, level, levelTitle, profile } from "./charts.js";
import { fill, make, percent, quantity, row, select, table, whole } from "./dom.js";
import { message } from "./messages.js";
import { ask } from "./server.js";

const KNOWN = "known"; // As `at`, this asks only whether the value is there.
const STEPS_PER_BIN = 20;
const [MOST_TICKS, MOST_DATE_TICKS] = [5, 3];
const DAY = 86_400_000;

// A branch's rule without the name of its column.
export const shortRule = ({ attribute }, { rule }) => (rule.startsWith(`${attribute} `) ? rule.slice(attribute.length + 1) : rule);

// `split` is a candidate with its bins. The button says `action`, and `onSplit` gets the arguments of Editor.split.
export function splitEditor(path, split, action, onSplit) {
  const chosen = { attribute: split.attribute, at: split.at, missing: split.missing };
  const outcome = make("div.scrolling", { ariaLive: "polite" });
  const submit = make("button.primary", {}, action);
  const blanks = make("label.inline");
  let [lastAt, nRequests] = [split.at, 0];
  let chosenNumbers = []; // Those that the user has given to the groups of labels. They may have gaps.

  async function preview(changes) {
    Object.assign(chosen, changes);
    const request = ++nRequests;
    const { result, refusal } = await ask("preview", () => request === nRequests && { node: path, arguments: chosen });
    if (refusal) fill(outcome, message(refusal, "refusal"));
    if (result) show(result);
  }

  function show({ branches, gain, at, missing }) {
    const rule = (b) => make("bdi.clamped", { title: b.rule }, shortRule(split, b));
    const number = (i) => String(1 + (at === KNOWN ? i : (chosenNumbers[i] ?? i)));
    // C4.5 gives each label a branch, though deep in a tree few of them have rows.
    const isListed = (b) => b.rows > 0 || branches.length === 2;
    const lines = branches.map((b, i) => isListed(b) && row([number(i), rule(b), whole(b.rows), figure(b)]));
    const nEmpty = lines.filter((line) => !line).length;
    if (nEmpty) lines.push(row(["", `and ${nEmpty} more`, "0", ""], { className: "quiet" }));
    fill(outcome, table("branches", ["", `Gain ${percent(gain)}`, "Rows", levelTitle()], lines));
    const ways = [["", "are shared"], ...branches.map((_, i) => [i, `take branch ${number(i)}`]), [KNOWN, "are the split"]];
    const onchange = ({ target: { value } }) =>
      preview(value === KNOWN ? { at: KNOWN, missing: null } : { at: lastAt === KNOWN ? null : lastAt, missing: value ? Number(value) : null });
    fill(blanks, "Blanks", select(ways, at === KNOWN ? KNOWN : (missing ?? ""), { key: "blanks", onchange }));
  }

  const onCut = (at) => preview({ at: (lastAt = at) });
  const onGroups = (at, numbers) => {
    [lastAt, chosenNumbers] = [at, numbers];
    preview({ at, missing: null });
  };
  const onsubmit = (event) => {
    event.preventDefault();
    onSplit(chosen);
  };
  show(split);
  return make("form", { onsubmit },
    split.kind === "nominal" ? groupChooser(split, onGroups) : cutChooser(split, onCut),
    outcome, make("div.row.spread", {}, blanks, submit));
}

// A slider that lies over a chart. Its position counts bins, and stays from 1 to `last`.
function chartSlider(bins, last, step, onMove) {
  const line = make("span.cut", { hidden: true });
  const input = make("input", { type: "range", min: 0, max: bins.length, step, ariaLabel: "Drag the cut", disabled: last < 1 });
  function place(position) {
    line.hidden = position === null || last < 1;
    input.value = position;
    line.style.left = `${(100 * position) / bins.length}%`;
  }
  input.oninput = () => {
    place(Math.min(Math.max(input.valueAsNumber, 1), last));
    input.ariaValueText = onMove(input.valueAsNumber);
  };
  return { element: make("div.slider", {}, profile(bins), input, line), place };
}

// Within a bin, the slider is linear.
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

  const box = make("input", { value: at === KNOWN ? "" : String(at).replace(/^<= |T00:00:00Z$/g, "") });
  const choose = () => {
    const text = box.value.trim();
    onChoice(String(Number(text)) === text ? Number(text) : text || null);
    return text;
  };
  const slider = chartSlider(bins, edges.length, 1 / STEPS_PER_BIN, (position) => {
    box.value = cutAt(position);
    return choose();
  });
  const follow = () => slider.place(Number.isNaN(toNumber(box.value)) ? null : positionOf(toNumber(box.value)));
  box.oninput = () => {
    follow();
    choose();
  };
  follow();
  const binsPerTick = Math.ceil(bins.length / (isDate ? MOST_DATE_TICKS : MOST_TICKS));
  const tick = (edge, i) =>
    i % binsPerTick === Math.floor(binsPerTick / 3) &&
    make("span", { style: { left: `${(100 * (i + 1)) / bins.length}%` } }, isDate ? new Date(edge).toISOString().slice(0, 10) : quantity(edge));
  return make("div", {},
    slider.element, make("div.ticks.quiet.small", { ariaHidden: "true" }, edges.map(tick)),
    make("label.inline", {}, "Branch 1 takes up to", box));
}

// Each label that occurs here has the number of its branch. The slider makes two groups of them.
function groupChooser({ at, bins, ordered }, onChoice) {
  const present = bins.filter((bin) => !bin.is_blank);
  const groups = at === KNOWN ? [] : at;
  const branchOf = new Map(present.map((bin) => [bin.label, 0]));
  groups.forEach((labels, branch) => labels.forEach((label) => branchOf.set(label, branch)));
  const numbers = Array.from({ length: Math.max(present.length, groups.length) }, (_, i) => [i, i + 1]);
  const list = make("div.scrolling");

  function regroup() {
    const used = [...new Set(present.map((bin) => branchOf.get(bin.label)))].sort((a, b) => a - b);
    const members = used.map(() => []);
    // A label that no row has here needs no branch of its own, so it may join the first.
    for (const [other, number] of branchOf) members[Math.max(0, used.indexOf(number))].push(other);
    onChoice(members, used);
    showCut();
  }

  const slider = chartSlider(bins, present.length - 1, 1, (position) => {
    present.forEach((bin, i) => branchOf.set(bin.label, Number(i >= position)));
    regroup();
    drawList();
    return `up to ${present[position - 1].label}`;
  });

  function showCut() {
    const cuts = [...present.keys()].filter((i) => i && branchOf.get(present[i].label) !== branchOf.get(present[i - 1].label));
    slider.place(cuts.length === 1 ? cuts[0] : null);
  }

  function chooser(label) {
    const branch = branchOf.get(label);
    const input = select([numbers[branch]], branch, { ariaLabel: `Branch of ${label}` });
    // The choices are added when they are needed, as there may be thousands of labels.
    input.onfocus = input.onpointerdown = () => {
      if (input.length === 1) input.replaceChildren(...numbers.map(([i, text]) => new Option(text, i, false, i === branch)));
    };
    input.onchange = () => {
      branchOf.set(label, Number(input.value));
      regroup();
    };
    return input;
  }

  function drawList() {
    const lines = present.map((bin) => row([chooser(bin.label), make("bdi.clamped", {}, bin.label), whole(bin.rows), figure(bin)]));
    fill(list, table("branches", ["Branch", "Label", "Rows", levelTitle()], lines));
  }

  drawList();
  showCut();
  const hasOrder = present.length > 2 && bins.length <= MOST_BARS && (ordered || level(present[0]) !== null);
  return make("div", {}, hasOrder && [slider.element, make("p.quiet.small", {}, "Click or drag on the chart to make two groups.")], list);
}
