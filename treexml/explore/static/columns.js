// The Data view: the reader's messages, and each column's kind, blanks and distribution.

import { histogram } from "./charts.js";
import { byId, counted, fill, make, percent, row, select, table, whole } from "./dom.js";
import { message } from "./messages.js";
import { changeOptions, control, setOption, without } from "./options.js";
import { state } from "./server.js";

const KINDS = { nominal: "labels", numeric: "number", date: "date", string: "text" };
// Only the columns show whether one of these was chosen well, so its control stays beside them.
const KEPT_AT_HAND = ["encoding", "sheet", "table"];
const use = (names, isUsed) =>
  changeOptions((options) => {
    const others = names.reduce(without, options.ignore ?? []);
    options.ignore = isUsed ? others : [...others, ...names];
  });

export function drawColumns() {
  const { name, rows, columns, target, refusal, warnings } = state.table;
  const features = columns.map((column) => column.name).filter((other) => other !== target);
  const all = make("input", {
    key: "all", type: "checkbox", ariaLabel: "Use all columns", checked: !state.options.ignore,
    indeterminate: state.options.ignore?.length < features.length,
    onchange: (event) => use(features, event.target.checked),
  });
  const titles = [make("label.switch", {}, all, "Use"), "Predict", "Column", "Kind", "Blanks", "Distribution", "Values"];
  fill(byId("data"),
    make("div.row.spread", {},
      make("h2", {}, make("bdi", {}, name), rows !== null && make("span.quiet", {}, `: ${counted(rows, "row")}, ${counted(columns.length, "column")}`)),
      columns.length > 0 && KEPT_AT_HAND.filter((option) => option in state.options).map((option) => control(option))),
    refusal && message(refusal, "refusal"),
    warnings.map((parts) => message(parts, "warning")),
    columns.length > 0 && table("columns", titles, columns.map(columnRow)));
}

// Numbers may be codes, such as a postcode. They can be read as labels, and as numbers again.
function kindControl(name, kind) {
  if (kind !== "numeric" && !state.options.nominal?.includes(name)) return KINDS[kind];
  const onchange = ({ target }) =>
    target.value === "nominal" ? setOption("nominal", name) : changeOptions((options) => (options.nominal = without(options.nominal, name)));
  return select(["numeric", "nominal"].map((other) => [other, KINDS[other]]), kind, { key: `kind ${name}`, ariaLabel: `Kind of ${name}`, onchange });
}

function columnRow({ name, kind, is_used, blanks, bars, summary }) {
  const isTarget = name === state.table.target;
  const isIgnored = Boolean(state.options.ignore?.includes(name));
  const isLeftOut = state.table.target !== null && !is_used && !isIgnored; // By the reader, which says why.
  return row([
    !isTarget && make("input", {
      key: `use ${name}`, type: "checkbox", ariaLabel: `Use ${name}`, checked: !isIgnored && !isLeftOut, disabled: isLeftOut,
      onchange: ({ target }) => use([name], target.checked),
    }),
    make("input", {
      key: `predict ${name}`, type: "radio", name: "target", ariaLabel: `Predict ${name}`, checked: isTarget,
      onchange: () => setOption("target", name),
    }),
    make("bdi", {}, name),
    kindControl(name, kind),
    blanks ? `${whole(blanks)} (${percent(blanks / state.table.rows).replace(/^0\.0/, "<0.1")})` : make("span.quiet", {}, "none"),
    histogram(bars),
    make("bdi.quiet", { title: summary }, summary),
  ], { className: isTarget ? "target" : isIgnored || isLeftOut ? "unused" : "" });
}
