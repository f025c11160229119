// The control of each option, and the panel that holds them. Messages offer the same controls.

import { byId, field, fill, make, select } from "./dom.js";
import { change, state } from "./server.js";

const ENCODINGS = [
  ["", "UTF-8"], ["cp1252", "Western European (cp1252)"], ["cp1250", "Central European (cp1250)"],
  ["cp1251", "Cyrillic (cp1251)"], ["cp1253", "Greek (cp1253)"], ["cp1254", "Turkish (cp1254)"],
  ["cp1255", "Hebrew (cp1255)"], ["cp1256", "Arabic (cp1256)"], ["cp874", "Thai (cp874)"],
  ["gbk", "Simplified Chinese (gbk)"], ["big5", "Traditional Chinese (big5)"], ["cp932", "Japanese (cp932)"],
  ["cp949", "Korean (cp949)"], ["utf-16", "UTF-16"], ["utf-16-le", "UTF-16 without a mark"],
];
const AS_FOUND = ["", "As found"];
const same = (values) => values.map((value) => [value, String(value)]);
const columnNames = () => same(state.table.columns.map((column) => column.name));

// Each option has a title, and is of a `type` or has `choices`. Without a value it has its default.
// `isList` marks one that collects values.
const OPTIONS = {
  target: { title: "Predict", choices: columnNames, usual: () => state.table.target },
  task: { title: "Predict it as", choices: () => [AS_FOUND, ["classification", "Classes"], ["regression", "A number"]] },
  algorithm: {
    title: "Learner",
    choices: () => state.table.classes.length
      ? [["", "C4.5 (Weka's J48)"], ["compact", "Compact: small, with true rates"], ["id3", "ID3"]]
      : [["", "Compact"]],
  },
  max_leaves: { title: "Most leaves", type: "number", hint: "any" },
  max_depth: { title: "Most levels", type: "number", hint: "any" },
  min_rows: { title: "Least rows per leaf", hint: "e.g. 50 or 5%" },
  holdout: { title: "Rows held out, %", type: "number", usual: () => state.table.holdout },
  positive: { title: "Monotone in the rate of", choices: () => [["", "The rarer class"], ...same(state.table.classes)] },
  round_thresholds: { title: "Round the cuts", type: "checkbox", ticked: true },
  prune: { title: "Do not prune", type: "checkbox", ticked: false },
  confidence: { title: "Confidence", type: "number", hint: "0.25" },
  min_leaf: { title: "J48's minimum", type: "number", hint: "2" },
  j48: { title: "J48's options", hint: "-B -A" },
  seed: { title: "Seed", type: "number", hint: "1" },
  group: { title: "Keep rows together by", choices: () => [AS_FOUND, [false, "Nothing"], ...columnNames()] },
  encoding: { title: "Encoding", choices: () => ENCODINGS },
  delimiter: { title: "Delimiter", choices: () => [AS_FOUND, ...same([",", ";", "|", "tab", "space"])] },
  header: { title: "The first row is data", type: "checkbox", ticked: false },
  header_rows: { title: "Header rows", hint: "3 or 1-2" },
  sheet: { title: "Sheet" },
  table: { title: "Table" },
  weight: { title: "Row weights", choices: () => [["", "None"], ...columnNames()] },
  missing: { title: "Treat as blank", isList: true, hint: "-999" },
  notation: { title: "Notation", isList: true, choices: () => same(["day-first", "month-first", "decimal-comma", "decimal-point"]) },
  nominal: { title: "Read as labels", isList: true, choices: columnNames },
  numeric: { title: "Read as numbers", isList: true, choices: columnNames },
  ignore: { title: "Leave out", isList: true, choices: columnNames },
  cost: { title: "Costs of mistakes", control: costControl },
  monotone: { title: "Monotone columns", control: monotoneControl },
};
// These make no sense once the learner, or the target, is another.
const OF_THE_LEARNER = ["confidence", "min_leaf", "j48"];
const OF_THE_TARGET = ["task", "algorithm", "cost", "cost_matrix", "positive", "monotone", ...OF_THE_LEARNER];
// These give the table other columns, so the options that name columns go.
const RENAMING = ["sheet", "table", "encoding", "delimiter", "header", "header_rows"];
const OF_THE_COLUMNS = ["target", "ignore", "nominal", "numeric", "weight", "group", ...OF_THE_TARGET];
const ONLY_FOR_CLASSES = ["cost", "positive", "confidence", "j48"];

export const titleOf = (name) => OPTIONS[name]?.title;

// Changes the options with a function, which gets them as they are when its turn comes.
export const changeOptions = (alter) =>
  change("set_options", () => {
    const options = structuredClone(state.options);
    alter(options);
    const isSet = (value) => value !== "" && value != null && (typeof value !== "object" || Object.keys(value).length);
    return { options: Object.fromEntries(Object.entries(options).filter(([, value]) => isSet(value))) };
  });

export const without = (list, item) => (list ?? []).filter((other) => other !== item);

// Sets an option or, if it is a list, adds to it.
export const setOption = (name, value) =>
  changeOptions((options) => {
    if (RENAMING.includes(name) && state.table.columns.length > 1) OF_THE_COLUMNS.forEach((other) => delete options[other]);
    if (name === "target" || name === "task") OF_THE_TARGET.forEach((other) => delete options[other]);
    if (name === "algorithm") OF_THE_LEARNER.forEach((other) => delete options[other]);
    if (name === "cost") delete options.cost_matrix;
    if (name === "prune") delete options.confidence;
    if (name === "nominal") options.numeric = without(options.numeric, value);
    if (name === "numeric") options.nominal = without(options.nominal, value);
    if (name === "target") options.ignore = without(options.ignore, value);
    const added = [value].flat();
    options[name] = OPTIONS[name].isList ? [...new Set([...(options[name] ?? []), ...added])] : value;
  });

const valueOf = (name) => state.options[name] ?? OPTIONS[name].usual?.() ?? "";

// By file and option: the choices that a message has named, such as a workbook's sheets.
const knownChoices = new Map();

export function control(name, offered = []) {
  const key = `${state.table.name} ${name}`;
  if (offered.length) knownChoices.set(key, same(offered));
  const option = OPTIONS[name];
  if (option.control) return option.control();
  if (option.type === "checkbox") {
    const onchange = ({ target }) => setOption(name, target.checked ? option.ticked : null);
    const box = make("input", { key: name, type: "checkbox", checked: name in state.options, onchange });
    return make("label.switch", {}, box, option.title);
  }
  const choices = knownChoices.get(key) ?? option.choices?.();
  const value = option.isList ? "" : valueOf(name);
  const input = choices?.length ? choice(name, choices, value) : entry(name, value);
  const items = option.isList ? (state.options[name] ?? []) : [];
  const remove = (item) => changeOptions((options) => (options[name] = without(options[name], item)));
  return make("div", {}, field(option.title, input), items.map((item) => chip(item, () => remove(item))));
}

function choice(name, choices, value) {
  if (name === "algorithm" && !choices.some(([other]) => other === value)) value = ""; // The default, by name.
  if (!choices.some(([other]) => other === value)) choices = [[value, value || "Choose…"], ...choices];
  const onchange = ({ target }) => setOption(name, choices[target.selectedIndex][0]);
  return select(choices.map(([, text], i) => [i, text]), choices.findIndex(([other]) => other === value), { key: name, onchange });
}

function entry(name, value) {
  const { type = "text", hint = "", isList } = OPTIONS[name];
  const onchange = ({ target }) => {
    const typed = type === "number" && target.value ? target.valueAsNumber : target.value.trim();
    // The panel shows this already. Drawing it again would disturb typing in the next field.
    if (!isList && target.closest("#options")) drawn.options[name] = typed;
    if (typed !== "" || !isList) setOption(name, typed);
  };
  return make("input", { key: name, type, step: "any", min: 0, value, placeholder: hint, onchange });
}

const chip = (text, onclick) => make("button.chip", { onclick, ariaLabel: `Remove ${text}` }, make("bdi", {}, text), " ×");

function costControl() {
  const { cost, cost_matrix } = state.options;
  const ones = Object.fromEntries(state.table.classes.map((label) => [label, 1]));
  const kinds = [[null, "All alike"], ["balanced", "Balanced: rare classes count"], [ones, "By class"]];
  if (cost_matrix) kinds.push([null, "The saved model's matrix"]);
  const onchange = ({ target }) => setOption("cost", kinds[target.selectedIndex][0]);
  const kind = cost_matrix ? 3 : cost === undefined ? 0 : cost === "balanced" ? 1 : 2;
  const amount = (label) =>
    make("label.inline", {}, make("span", {}, "To miss ", make("bdi", {}, label)), make("input", {
      key: `cost ${label}`, type: "number", min: 0, step: "any", value: cost[label] ?? 1,
      onchange: ({ target }) => changeOptions((options) => (options.cost[label] = Number(target.value || 1))),
    }));
  return make("div", {},
    field(OPTIONS.cost.title, select(kinds.map(([, text], i) => [i, text]), kind, { key: "cost", onchange })),
    kind === 2 && state.table.classes.map(amount));
}

function monotoneControl() {
  const set = (name, way) => changeOptions((options) => (options.monotone = { ...options.monotone, [name]: way }));
  const remove = (name) => changeOptions((options) => delete options.monotone[name]);
  const chosen = new Map(Object.entries(state.options.monotone ?? {}));
  const free = state.table.columns.filter((c) => c.is_used && c.has_order && c.name !== state.table.target && !chosen.has(c.name));
  const add = select([["", chosen.size ? "Add another…" : "None"], ...same(free.map((c) => c.name))], "", {
    key: "monotone", onchange: ({ target }) => set(target.value, "up"),
  });
  // A saved model may bring the order of a column's labels.
  const ways = (way) => (Array.isArray(way) ? [[way, way.join(" < ")]] : [["up", "raises it"], ["down", "lowers it"]]);
  const direction = ([name, way]) =>
    make("label.inline", {}, make("bdi", {}, name), select([...ways(way), ["", "remove"]], way, {
      key: `monotone ${name}`, title: "What a higher value may do to the rate or number that is predicted",
      onchange: ({ target }) => (target.value ? set(name, ways(way)[target.selectedIndex][0]) : remove(name)),
    }));
  const hasRate = chosen.size > 0 && state.table.classes.length > 0;
  return make("div", {}, field(OPTIONS.monotone.title, add), [...chosen].map(direction), hasRate && control("positive"));
}

let drawn = { options: {} }; // What the panel shows.
const openGroups = new Set();

export function drawOptions() {
  const differs = (name) => JSON.stringify(drawn.options[name] ?? "") !== JSON.stringify(state.options[name] ?? "");
  if (drawn.table === JSON.stringify(state.table) && !Object.keys(OPTIONS).some(differs)) return;
  drawn = { table: JSON.stringify(state.table), options: structuredClone(state.options) };
  const nClasses = state.table.classes.length;
  const applies = (name) =>
    name in state.options || (name === "monotone" ? nClasses <= 2 : nClasses > 0 || !ONLY_FOR_CLASSES.includes(name));
  const controls = (...names) => names.filter(applies).map((name) => control(name));
  const pair = (...names) => make("div.pair", {}, controls(...names));
  const group = (title, ...content) =>
    make("details", { open: openGroups.has(title), ontoggle: ({ target }) => openGroups[target.open ? "add" : "delete"](title) },
      make("summary", { key: title }, title), ...content);
  const reading = [
    ...controls("encoding"), pair("delimiter", "header_rows"), ...controls("header"), pair("sheet", "table"),
    ...controls("missing", "notation", "nominal", "numeric", "weight"),
  ];
  if (!state.table.columns.length) return fill(byId("option-fields"), make("h3", {}, "Reading the file"), reading);
  fill(byId("option-fields"),
    controls("target", "algorithm"), pair("max_leaves", "max_depth"), pair("min_rows", "holdout"), controls("cost", "monotone"),
    group("More on learning",
      controls("task", "round_thresholds", "prune"), pair("confidence", "min_leaf"), pair("j48", "seed"), controls("group")),
    group("Reading the file", reading));
}
