// Helpers that format numbers and make the small elements that the other scripts share.
const FEW_CLASSES = 3;
const MOST_DECIMALS = 100; // The most that toFixed() takes.
const LEAST_WITH_ONE_DECIMAL = 0.0005; // A smaller share would read as 0.0%.
const byId = (id) => document.getElementById(id);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const listed = (names) => new Intl.ListFormat("en-GB").format(names);

function percent(share) {
  if (!share || share >= LEAST_WITH_ONE_DECIMAL) return `${(100 * share).toFixed(1)}%`;
  return share.toLocaleString("en", { style: "percent", maximumSignificantDigits: 2 });
}

function counted(number, noun, plural = `${noun}s`) {
  const digits = number < 0.1 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 1 };
  const text = number.toLocaleString("en", digits);
  return `${text} ${text === "1" ? noun : plural}`;
}

// Strings among the children become text, never markup.
function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

// Formats a value of a numeric target, with no more decimals than the leaves have.
function formatPrediction(number) {
  const rounded = Number(number.toFixed(Math.min(model.decimals, MOST_DECIMALS)));
  return spell(rounded, model.targetMeasure);
}

// A class with its colour, or a number.
function decisionLabel(decision, className = "label") {
  if (isNumeric) return make("span", className, formatPrediction(decision));
  const swatch = make("span", "swatch");
  swatch.style.background = model.colours[decision];
  return make("span", className, swatch, make("bdi", "", classes[decision]));
}

// Draws pairs of a class and its share, or the pair of 0 and a number, as a bar.
function bar(pairs) {
  const stops = [];
  if (isNumeric) {
    const [lowest, highest] = model.span;
    const number = pairs[0]?.[1] ?? 0;
    const length = highest > lowest ? (number - lowest) / (highest - lowest) : 1;
    stops.push(`var(--accent) 0 ${100 * length}%`);
  } else {
    let end = 0;
    for (const [k, share] of pairs) {
      end += share;
      stops.push(`${model.colours[k]} 0 ${100 * end}%`);
    }
  }
  const element = make("span", "bar");
  element.style.backgroundImage = `linear-gradient(90deg, ${stops}, transparent 0)`;
  return element;
}

// Of many classes, the likeliest come first. A few keep their order, which is easier to scan.
const inShownOrder = (pairs) =>
  classes.length > FEW_CLASSES ? [...pairs].sort((a, b) => b[1] - a[1]) : pairs;

const chance = (label, share) =>
  make("span", "chance", label, make("span", "rate", `: ${percent(share)}`));

// Lists pairs of a class and its share. `label` makes the element that names a class.
const chances = (pairs, label) =>
  make("span", "chances", ...pairs.map(([k, share]) => chance(label(k), share)));
