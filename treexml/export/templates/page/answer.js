// A record's answer: the verdict, the reason in words, and its path in the outline and the picture.
const MOST_RULES = 3;
const LEAST_OPEN_PART = 0.1; // Branches that get less of the record stay closed.
const attributeNames = new Map(model.attributes.map(({ index, name }) => [index, name]));

// An attribute's last test on a path has the earlier ones merged into it.
function rule(end) {
  const clauses = new Map();
  for (const node of [...ancestors(end), end].slice(1)) {
    clauses.set(node.parent.attribute, node.merged ?? node.text);
  }
  return [...clauses.values()].join(" and ");
}

function whyUnplaced({ ends, unplaced }, record) {
  const names = (isGiven) =>
    [...unplaced].filter((i) => record.has(i) === isGiven).map((i) => attributeNames.get(i));
  const [unknown, branchless] = [names(false), names(true)];
  const causes = [];
  if (unknown.length) causes.push(`no value is given for ${listed(unknown)}`);
  if (branchless.length) causes.push(`no branch has this value of ${listed(branchless)}`);
  let effect = "the record takes the branch for missing values";
  if (ends.length > 1) effect = `the answer is a blend of ${counted(ends.length, "rule")}`;
  else if (!isLeaf(ends[0])) effect = "the record stops before it gets to a leaf";
  return `As ${causes.join(" and ")}, ${effect}.`;
}

function reason(result, record) {
  const { ends, weights, unplaced } = result;
  const paragraphs = unplaced.size ? [make("p", "", whyUnplaced(result, record))] : [];
  const heaviest = [...ends].sort((a, b) => weights.get(b) - weights.get(a));
  for (const end of heaviest.slice(0, MOST_RULES)) {
    const weight = ends.length > 1 ? `${percent(weights.get(end))}: ` : "";
    const cause = end === root ? " for all records" : ` because ${rule(end)}`;
    const place = isLeaf(end) ? ` (leaf ${end.number})` : "";
    paragraphs.push(
      make("p", "rule", weight, decisionLabel(end.decision), cause, make("span", "quiet", place)),
    );
  }
  if (ends.length > MOST_RULES) {
    paragraphs.push(make("p", "quiet", `and ${counted(ends.length - MOST_RULES, "lighter rule")}`));
  }
  return paragraphs;
}

function showPath(weights) {
  view.weights = weights;
  opened.byRecord = new Set(
    [...weights.keys()].filter((node) => weights.get(node) >= LEAST_OPEN_PART),
  );
  draw();
  for (const drawn of byId("picture").querySelectorAll("[data-node]")) {
    drawn.classList.toggle("off-path", weights.size > 0 && !weights.has(nodes[drawn.dataset.node]));
  }
}

function showAnswer(result, record) {
  const verdict = make(
    "span",
    "",
    make("bdi", "", model.target),
    ": ",
    decisionLabel(result.decision),
  );
  verdict.id = "verdict";
  const answer = [...result.answer.entries()];
  const figures = isNumeric ? [] : [bar(answer), chances(answer, (k) => decisionLabel(k, "name"))];
  byId("answer").replaceChildren(verdict, ...figures);
  byId("reason").replaceChildren(...reason(result, record));
  byId("why").hidden = false;
  showPath(result.weights);
}

function showNoAnswer(message, className) {
  byId("answer").replaceChildren(make("span", className, message));
  byId("why").hidden = true;
  showPath(new Map());
}
