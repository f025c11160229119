// The form for one record. It gives no verdict while an entry is unreadable or in doubt.
const UNSEEN = -2; // The code of a label that the model does not list.

// Where the tree asks whether a value is there, leaving it out is an answer too.
const blankText = ({ asksIfKnown }) => (asksIfKnown ? "(blank)" : "(unknown)");

function makeInput(attribute) {
  if (attribute.kind !== "nominal") return Object.assign(make("input", ""), { spellcheck: false });
  const select = make("select", "", new Option(blankText(attribute), ""));
  for (const [code, value] of attribute.values.entries()) select.append(new Option(value, code));
  if (attribute.asksIfKnown) select.append(new Option("(another value)", UNSEEN));
  return select;
}

function hint(attribute) {
  if (attribute.kind === "nominal") return "";
  return attribute.rangeText
    ? `In training: about ${attribute.rangeText}`
    : `Type ${wanted(attribute)}`;
}

function makeField(attribute) {
  const id = `field-${attribute.index}`;
  const label = Object.assign(make("label", "", attribute.name), { htmlFor: id });
  const input = Object.assign(makeInput(attribute), { id });
  const remark = Object.assign(make("small", ""), { id: `${id}-remark` });
  const range = Object.assign(make("small", "hint quiet", hint(attribute)), { id: `${id}-hint` });
  input.setAttribute("aria-describedby", `${remark.id} ${range.id}`);
  const [printed, choices] = [make("span", "printed"), make("span", "choices")];
  const element = make("div", "field", label, input, printed, remark, choices, range);
  // `chosen` is the reading that the user picked for an ambiguous entry, with that entry's text.
  return { attribute, element, input, printed, remark, choices, chosen: null };
}

// Unlike trim(), this removes no byte order mark, which `predict` does not take for a space.
const typedText = ({ value }) => value.replace(/^\p{White_Space}+|\p{White_Space}+$/gu, "");

function readField({ attribute, input, chosen }) {
  const text = typedText(input);
  return chosen?.text === text ? chosen : readEntry(text, attribute);
}

// Whether the record reaches the same nodes with another value of one attribute. If that holds for
// each ambiguous entry alone, it holds for all of them together.
function takesSamePath(record, index, value, { weights }) {
  const other = classify(new Map(record).set(index, value)).weights;
  return other.size === weights.size && [...other.keys()].every((node) => weights.has(node));
}

function isInDoubt({ attribute }, { candidates = [], isUnsettled }, record, result) {
  const values = candidates.map((candidate) => entryOf(candidate, attribute).value);
  return isUnsettled || !values.every((v) => takesSamePath(record, attribute.index, v, result));
}

const isOutside = (value, { range: [lowest, highest] = [] }) => value < lowest || value > highest;

function question(candidates, attribute) {
  const inRange = candidates.filter((value) => !isOutside(value, attribute));
  if (inRange.length !== 1) return "Which do you mean?";
  return `Which do you mean? Only ${spell(inRange[0], attribute)} is like the training values.`;
}

function choiceButton(field, value) {
  const words = spell(value, field.attribute);
  const button = Object.assign(make("button", "", words), { type: "button" });
  button.addEventListener("click", () => {
    field.chosen = { ...entryOf(value, field.attribute), text: typedText(field.input) };
    field.input.focus();
    update();
  });
  return button;
}

function showEntry(field, { value, remark, problem, candidates }, asks) {
  const { attribute, input } = field;
  const warning = isOutside(value, attribute) && "Outside the usual training values.";
  const remarks = asks ? [question(candidates, attribute)] : [problem, remark, warning];
  field.remark.textContent = remarks.filter(Boolean).join(" ");
  field.remark.className = problem ? "wrong" : "doubt";
  field.choices.replaceChildren(...(asks ? candidates.map((v) => choiceButton(field, v)) : []));
  input.setAttribute("aria-invalid", Boolean(problem));
  const shown = input.selectedOptions?.[0].text ?? typedText(input);
  field.printed.textContent = shown || blankText(attribute);
}

function update() {
  const entries = new Map(fields.map((field) => [field, readField(field)]));
  const record = new Map();
  for (const [{ attribute }, { value }] of entries) {
    if (value !== undefined) record.set(attribute.index, value);
  }
  const result = classify(record);
  const unreadable = fields.filter((field) => entries.get(field).problem);
  const inDoubt = fields.filter((field) => isInDoubt(field, entries.get(field), record, result));
  const isBlocked = unreadable.length + inDoubt.length > 0;
  const next = attributes.get([...result.unplaced].find((index) => !record.has(index)));
  for (const field of fields) {
    showEntry(field, entries.get(field), inDoubt.includes(field));
    field.element.classList.toggle("needed", field.attribute === next && !isBlocked);
  }
  const isEmpty = !record.size && !isBlocked && next !== undefined;
  byId("answer").classList.toggle("empty", isEmpty);
  const names = (some) => listed(some.map(({ attribute }) => attribute.name));
  if (unreadable.length) {
    showNoAnswer(`No answer until you correct ${names(unreadable)}.`, "wrong");
  } else if (inDoubt.length) {
    showNoAnswer(`No answer until you choose how to read ${names(inDoubt)}.`, "doubt");
  } else if (isEmpty) {
    showNoAnswer(`Fill in what you know to get an answer. Start with ${next.name}.`, "quiet");
  } else {
    showAnswer(result, record);
  }
}

const fields = model.attributes.map(makeField);
for (const { element } of fields) byId("fields").append(element);
byId("try").hidden = !fields.length;
byId("record").addEventListener("input", update);
byId("record").addEventListener("submit", (event) => event.preventDefault());
byId("clear").addEventListener("click", () => {
  byId("record").reset();
  for (const field of fields) field.chosen = null;
  update();
});
update();
