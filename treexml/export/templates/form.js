// The form for one record, and its answer.
const MOST_CHANCES = 5;
const LEAST_OPEN_PART = 0.1; // Branches that get less of the record stay closed.
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?)(?:\.(\d{1,6})\d*)? ?(Z|[+-]\d\d:\d\d)?)?$/;

// These give NaN for what they cannot read. 1,234 could be a thousand or one.
function readNumber(text) {
  const plain = /^[+-]?[1-9]\d{0,2},\d{3}$/.test(text) ? text : text.replace(",", ".");
  return NUMBER.test(plain) ? Number(plain) : NaN;
}

function readTime(text) {
  const [, day, clock = "00:00", fraction = "", zone = "Z"] = TIME.exec(text) ?? [];
  if (!day || !new Date(day).toJSON()?.startsWith(day)) return NaN;
  return (1000 * Date.parse(`${day}T${clock}${zone}`) + Number(fraction.padEnd(6, "0"))) / 1000;
}

const KINDS = {
  nominal: { read: Number },
  numeric: { read: readNumber, wanted: "a number, like 12.5" },
  date: { read: readTime, wanted: "a date, like 2024-01-31" },
};

const fields = model.attributes.map(({ name, kind, values }) => {
  const { read, wanted } = KINDS[kind];
  const input = make(wanted ? "input" : "select", "");
  if (wanted) input.placeholder = wanted;
  else input.append(new Option("(unknown)", ""));
  values.forEach((value, code) => input.append(new Option(value, code)));
  const problem = make("small", "");
  const label = make("label", "", make("span", "", name), input, problem);
  byId("fields").append(label);
  return { name, read, wanted, input, problem, label };
});

function valueOf({ read, wanted, input, problem }) {
  const text = input.value.trim();
  const value = text === "" || text === "?" ? undefined : read(text);
  const isWrong = Number.isNaN(value);
  problem.textContent = isWrong ? `This is not ${wanted}, so it counts as unknown.` : "";
  input.setAttribute("aria-invalid", isWrong);
  return isWrong ? undefined : value;
}

function showAnswer({ probabilities, label, needed }) {
  const verdict = make("div", "", make("bdi", "", model.target), ": ", classLabel(label, "label"));
  verdict.id = "verdict";
  const likeliest = [...probabilities.entries()].sort((a, b) => b[1] - a[1]).slice(0, MOST_CHANCES);
  const chances = likeliest.map(([k, p]) =>
    make("div", "chance", make("bdi", "name", model.classes[k]), bar([[k, p]]), make("span", "figure", percent(p))));
  byId("answer").replaceChildren(verdict, ...chances);
  const [next] = needed;
  fields.forEach((field, index) => field.label.classList.toggle("needed", index === next));
  byId("next").textContent = needed.size
    ? `Next, the tree asks for ${fields[next].name}. While that is unknown, all its branches count.`
    : "The tree has every value that it asks for.";
}

function answer() {
  const record = fields.map(valueOf);
  const result = classify(record);
  showAnswer(result);
  view.weights = record.some((value) => value !== undefined) ? result.weights : new Map();
  if (!view.weights.size) return openFirstLevels();
  for (const node of nodes) node.open = view.weights.get(node) >= LEAST_OPEN_PART;
  draw();
}

byId("record").addEventListener("input", answer);
byId("record").addEventListener("submit", (event) => event.preventDefault());
byId("clear").addEventListener("click", () => {
  byId("record").reset();
  answer();
});
answer();
