// Small pieces that the rest of the page is made of.
const FEW_CLASSES = 3;
const MOST_DECIMALS = 100; // That toFixed() takes.
const byId = (id) => document.getElementById(id);
const percent = (part) => `${(100 * part).toFixed(1)}%`;
const listed = (names) => new Intl.ListFormat("en-GB").format(names);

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

// A class with its colour, or a number with no more decimals than the leaves have.
function decisionLabel(decision, className = "label") {
  if (isNumeric)
    return make(
      "span",
      className,
      String(Number(decision.toFixed(Math.min(model.decimals, MOST_DECIMALS)))),
    );
  const swatch = make("span", "swatch");
  swatch.style.background = model.colours[decision];
  return make("span", className, swatch, make("bdi", "", classes[decision]));
}

// In these two, `answer` holds pairs of a class and its probability, or of 0 and the number.
function bar(answer) {
  let stops = [];
  if (isNumeric) {
    const [lowest, highest] = model.span;
    const number = answer[0]?.[1] ?? 0;
    stops = [
      `var(--accent) 0 ${highest > lowest ? (100 * (number - lowest)) / (highest - lowest) : 100}%`,
    ];
  } else {
    let end = 0;
    for (const [k, probability] of answer) {
      end += probability;
      stops.push(`${model.colours[k]} 0 ${100 * end}%`);
    }
  }
  const element = make("span", "bar");
  element.style.backgroundImage = `linear-gradient(90deg, ${stops}, transparent 0)`;
  return element;
}

// Each class with its percentage. Of many, the likeliest come first and the style hides the rest.
function chances(answer, label) {
  const sorted = classes.length > FEW_CLASSES ? [...answer].sort((a, b) => b[1] - a[1]) : answer;
  const items = sorted.map(([k, p]) =>
    make("span", "chance", label(k), ": ", make("span", "rate", percent(p))),
  );
  return make("span", "chances", ...items);
}
