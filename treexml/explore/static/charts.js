// The small charts: a column's distribution, and the target in a segment or along a column.

import { byId, counted, make, percent, quantity } from "./dom.js";
import { state } from "./server.js";

export const MOST_BARS = 40;
const LEAST_MEAN_HEIGHT = 0.12; // The lowest mean still gets a bar.
const FULL_WIDTH_SHARE = 0.25; // A bar narrows if it has less than this share of the largest one's rows.

const length = (share) => `${100 * share}%`;
// The picture's legend has the colours of the classes.
const colourOf = (k) => byId("picture").querySelector(`[data-class="${k}"]`)?.getAttribute("fill") ?? "var(--line)";
export const className = (k) =>
  make("span", {}, make("span.swatch", { style: { background: colourOf(k) } }), make("bdi", {}, state.tree.classes[k]));

export function histogram(bars) {
  const most = Math.max(...bars.map(([, count]) => count));
  return make("span.chart.histogram", { ariaHidden: "true" }, bars.map(([label, count]) =>
    make("span", { title: `${label}: ${counted(count, "row")}` }, make("i", { style: { height: length(count / most) } }))));
}

// The number by which segments compare: the mean, or the rate of the class that matters. Many classes have none.
export const level = ({ rates, mean }) => mean ?? rates[state.tree.shown_class] ?? null;

export function levelTitle() {
  const { classes, shown_class } = state.tree;
  return !classes.length ? "Mean" : shown_class === null ? "Classes" : `Rate of ${classes[shown_class]}`;
}

// What stands below `levelTitle`: the level or else the commonest class.
export function figure(segment) {
  const { rates, mean } = segment;
  if (!rates.length) return mean === null ? "" : quantity(mean);
  const highest = Math.max(...rates);
  return level(segment) === null ? `${percent(highest)} ${state.tree.classes[rates.indexOf(highest)]}` : percent(level(segment));
}

// A bar for each bin of a column. Of very many labels, the commonest are drawn.
export function profile(bins) {
  const largest = bins.toSorted((a, b) => b.rows - a.rows).slice(0, MOST_BARS);
  const shown = bins.filter((bin) => largest.includes(bin));
  const pieces = piecesOf(shown);
  return make("span.chart", { role: "img", ariaLabel: shown.map((bin) => `${bin.rule}: ${figure(bin)}`).join("; ") },
    shown.map((bin) => {
      const width = length(Math.min(1, Math.sqrt(bin.rows / largest[0].rows / FULL_WIDTH_SHARE)));
      const title = `${bin.rule}\n${counted(bin.rows, "row")}\n${levelTitle()}: ${figure(bin)}`;
      return make("span", { title, className: bin.is_blank ? "blank" : "" },
        pieces(bin).map(([background, share]) => make("i", { style: { background, width, height: length(share) } })));
    }));
}

// Returns the function that gives a bin's bar, as pairs of a colour and a share of the chart's height.
function piecesOf(bins) {
  const { classes, shown_class } = state.tree;
  if (classes.length && shown_class === null) {
    return (bin) => bin.rates.flatMap((rate, k) => (rate ? [[colourOf(k), rate]] : []));
  }
  if (classes.length) {
    const highest = Math.max(...bins.map((bin) => bin.rates[shown_class])) || 1;
    return (bin) => [[colourOf(shown_class), bin.rates[shown_class] / highest]];
  }
  const means = bins.map((bin) => bin.mean);
  const [lowest, span] = [Math.min(...means), Math.max(...means) - Math.min(...means) || 1];
  return (bin) => [["var(--accent)", LEAST_MEAN_HEIGHT + ((1 - LEAST_MEAN_HEIGHT) * (bin.mean - lowest)) / span]];
}
