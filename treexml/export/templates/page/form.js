// The form for one record. It gives no verdict while it is empty, or has a field it cannot read.

function makeInput({ kind, values }) {
  if (kind !== "nominal") return Object.assign(make("input", ""), { spellcheck: false });
  const select = make("select", "", new Option("(unknown)", ""));
  for (const [code, value] of values.entries()) select.append(new Option(value, code));
  return select;
}

function hint(attribute) {
  if (attribute.kind === "nominal") return "";
  return attribute.rangeText
    ? `In training: ${attribute.rangeText}`
    : `Type ${measureOf(attribute).wanted}`;
}

function makeField(attribute) {
  const id = `field-${attribute.index}`;
  const label = Object.assign(make("label", "", attribute.name), { htmlFor: id });
  const input = Object.assign(makeInput(attribute), { id });
  const remark = Object.assign(make("small", ""), { id: `${id}-remark` });
  const range = Object.assign(make("small", "hint quiet", hint(attribute)), { id: `${id}-hint` });
  input.setAttribute("aria-describedby", `${remark.id} ${range.id}`);
  const printed = make("span", "printed");
  const element = make("div", "field", label, input, printed, remark, range);
  return { attribute, element, input, printed, remark };
}

function readField({ attribute, input, printed, remark }) {
  const text = input.value.trim();
  const reading = readEntry(text, attribute);
  const [lowest, highest] = attribute.range ?? [];
  const isOutside = reading.value < lowest || reading.value > highest;
  const remarks = [reading.problem, reading.remark, isOutside && "Outside the training range."];
  remark.textContent = remarks.filter(Boolean).join(" ");
  remark.className = reading.problem ? "wrong" : "doubt";
  input.setAttribute("aria-invalid", Boolean(reading.problem));
  printed.textContent = (input.selectedOptions?.[0].text ?? text) || "(unknown)";
  return reading;
}

function update() {
  const record = new Map();
  const unreadable = [];
  for (const field of fields) {
    const { value, problem } = readField(field);
    if (problem) unreadable.push(field.attribute.name);
    else if (value !== undefined) record.set(field.attribute.index, value);
  }
  const result = classify(record);
  const next = [...result.unplaced].find((index) => !record.has(index));
  for (const { attribute, element } of fields) {
    element.classList.toggle("needed", attribute.index === next && !unreadable.length);
  }
  const isEmpty = fields.length > 0 && !record.size && !unreadable.length;
  byId("answer").classList.toggle("empty", isEmpty);
  if (unreadable.length)
    showNoAnswer(`No answer until you correct ${listed(unreadable)}.`, "wrong");
  else if (isEmpty)
    showNoAnswer(
      `Fill in what you know to get an answer. Start with ${attributeNames.get(next)}.`,
      "quiet",
    );
  else showAnswer(result, record);
}

const fields = model.attributes.map(makeField);
for (const { element } of fields) byId("fields").append(element);
byId("try").hidden = !fields.length;
byId("record").addEventListener("input", update);
byId("record").addEventListener("submit", (event) => event.preventDefault());
byId("clear").addEventListener("click", () => {
  byId("record").reset();
  update();
});
update();
