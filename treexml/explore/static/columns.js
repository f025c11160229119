// The Data view: the reader's messages, and each column's kind, blanks and distribution.

import { histogram } from "./charts.js";
import { byId, counted, fill, make, percent, row, table, whole } from "./dom.js";
import { message } from "./messages.js";
import { changeOptions, setOption, without } from "./options.js";
import { state } from "./server.js";

const KINDS = { nominal: "labels", numeric: "number", date: "date", string: "text" };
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
    onchange: (event) => use(features, event.target.checked),
  });
  const titles = [make("label.switch", {}, all, "Use"), "Predict", "Column", "Kind", "Blanks", "Distribution", "Values"];
  fill(byId("data"),
    make("h2", {}, make("bdi", {}, name), rows !== null && make("span.quiet", {}, `: ${counted(rows, "row")}, ${counted(columns.length, "column")}`)),
    refusal && message(refusal, "refusal"),
    warnings.map((parts) => message(parts, "warning")),
    columns.length > 0 && table("columns", titles, columns.map(columnRow)));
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
    KINDS[kind],
    blanks ? `${whole(blanks)} (${percent(blanks / state.table.rows)})` : make("span.quiet", {}, "none"),
    histogram(bars),
    make("bdi.quiet", { title: summary }, summary),
  ], { className: isTarget ? "target" : isIgnored || isLeftOut ? "unused" : "" });
}
