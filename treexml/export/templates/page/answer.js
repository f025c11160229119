// Shows a record's answer: the verdict, the reason, and its path in the outline and the picture.
const MOST_RULES = 3;
const MOST_PINNED_CLASSES = 4;
const LEAST_OPEN_SHARE = 0.1; // Branches that get less of the record stay closed.
const LEAST_ROWS_FOR_SPREAD = 2;
const LEAST_PICTURE_SCALE = 0.75; // Any smaller, its text is hard to read.

const className = (k) => decisionLabel(k, "name");
const heaviestFirst = ({ ends, weights }) =>
  [...ends].sort((a, b) => weights.get(b) - weights.get(a));

// Returns the tests that lead to a node. An attribute's last test includes its earlier ones.
function rule(end) {
  const clauses = new Map();
  for (const node of [...ancestors(end), end].slice(1)) {
    clauses.set(node.parent.attribute, node.merged ?? node.text);
  }
  return [...clauses.values()].join(" and ");
}

function whyUnplaced({ ends, unplaced }, record) {
  const names = (isGiven) =>
    [...unplaced].filter((i) => record.has(i) === isGiven).map((i) => attributes.get(i).name);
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
  for (const end of heaviestFirst(result).slice(0, MOST_RULES)) {
    const weight = ends.length > 1 ? `${percent(weights.get(end))}: ` : "";
    const cause = end === root ? " for all records" : ` because ${rule(end)}`;
    const place = isLeaf(end) ? ` (leaf ${end.number}${end.fixed ? ", fixed" : ""})` : "";
    paragraphs.push(
      make("p", "rule", weight, decisionLabel(end.decision), cause, make("span", "quiet", place)),
    );
  }
  if (ends.length > MOST_RULES) {
    paragraphs.push(make("p", "quiet", `and ${counted(ends.length - MOST_RULES, "lighter rule")}`));
  }
  return paragraphs;
}

// If costs or a person decided, returns that in a `brief` phrase and a `full` sentence.
function whoDecided({ answer, decision, ends, weights }) {
  const fixedShare = sum(ends.filter((end) => end.fixed).map((end) => weights.get(end)));
  if (fixedShare && ends.length === 1) {
    return {
      brief: "Fixed by a person",
      full: "A person fixed this answer, so it holds whatever the training rows say.",
    };
  }
  if (fixedShare && (isNumeric || decide(answer) !== decision)) {
    return {
      brief: "Partly fixed by a person",
      full: `${percent(fixedShare)} of the record gets an answer that a person fixed.`,
    };
  }
  if (isNumeric) return null;
  const highest = Math.max(...answer);
  const likeliest = classes[answer.indexOf(highest)];
  // A record that stops at an inner node gets the votes of any fixed leaves below it.
  if (ends.some((end) => end.votes !== end.answer) && decide(answer) !== decision) {
    return {
      brief: "Partly fixed by a person",
      full: "Answers that a person fixed further down the tree decided this one.",
    };
  }
  if (!model.costs || percent(answer[decision]) === percent(highest)) return null;
  const least = percent(breakEven(answer, decision));
  return {
    brief: `Costs decided: a chance of ${least} is enough`,
    full:
      `Costs decided. "${likeliest}" is likelier, but mistakes differ in cost, so` +
      ` "${classes[decision]}" is the answer from a chance of ${least} on.` +
      ` Here its chance is ${percent(answer[decision])}.`,
  };
}

// Returns the standard deviation of the rows behind a number, within and between their leaves.
// It is NaN if a leaf states none.
function spread({ observed: [mean], ends, weights }) {
  const variances = ends.map((end) => end.sd ** 2 + ((end.observed[0]?.[1] ?? 0) - mean) ** 2);
  return Math.sqrt(sum(ends.map((end, i) => weights.get(end) * variances[i])));
}

// Describes the training rows behind an answer, with their mean or rate if that is not the answer's.
function basis(result) {
  const { answer, observed, decision, ends } = result;
  const count = sum(ends.map((end) => end.rows));
  if (!count) return count === 0 ? "no training row was like this record" : "";
  const blend = ends.length > 1 ? ` in ${counted(ends.length, "leaf", "leaves")}` : "";
  const rows = `${counted(count, "training row")}${blend}`;
  if (!isNumeric) {
    const rate = percent(observed[decision]);
    return rate === percent(answer[decision]) ? `from ${rows}` : `${rate} observed among ${rows}`;
  }
  const sd = count >= LEAST_ROWS_FOR_SPREAD ? spread(result) : NaN;
  const giveOrTake = Number.isFinite(sd) ? `give or take ${formatPrediction(sd)}, ` : "";
  const mean = formatPrediction(observed[0]);
  const isAnswer = mean === formatPrediction(decision);
  return `${isAnswer ? "" : `observed mean ${mean}, `}${giveOrTake}from ${rows}`;
}

// Lists the answered class first, then the likeliest others, and then the rest as one entry.
function pinnedChances({ answer, decision }) {
  const isListed = ([k, share]) => k !== decision && (share > 0 || classes.length <= FEW_CLASSES);
  const others = inShownOrder([...answer.entries()]).filter(isListed);
  const rest = others.splice(MOST_PINNED_CLASSES - 1);
  const list = chances([[decision, answer[decision]], ...others], className);
  if (rest.length) {
    list.append(chance(counted(rest.length, "other"), sum(rest.map(([, share]) => share))));
  }
  return list;
}

// A picture that is too wide for the page scrolls sideways.
for (const svg of byId("picture").children) {
  svg.style.setProperty("--least-width", `${LEAST_PICTURE_SCALE * svg.getAttribute("width")}px`);
}

// Scrolls a node's card into the middle of the picture.
function centreInPicture(node) {
  const picture = byId("picture");
  const card = picture.querySelector(`[data-node="${nodes.indexOf(node)}"] [data-card]`);
  if (!card) return;
  const [inner, outer] = [card, picture].map((element) => element.getBoundingClientRect());
  picture.scrollLeft += inner.left + inner.width / 2 - (outer.left + outer.width / 2);
}

function showPath(weights) {
  view.weights = weights;
  opened.byRecord = new Set(
    [...weights.keys()].filter((node) => weights.get(node) >= LEAST_OPEN_SHARE),
  );
  draw();
  for (const drawn of byId("picture").querySelectorAll("[data-node]")) {
    const isOnPath = weights.has(nodes[drawn.dataset.node]);
    drawn.classList.toggle("on-path", isOnPath);
    drawn.classList.toggle("off-path", weights.size > 0 && !isOnPath);
  }
}

function showAnswer(result, record) {
  const target = make("bdi", "target", model.target);
  const verdict = make("span", "", target, ": ", decisionLabel(result.decision));
  verdict.id = "verdict";
  const pairs = [...result.answer.entries()];
  const decider = whoDecided(result);
  byId("answer").replaceChildren(
    verdict,
    ...(isNumeric ? [] : [bar(pairs), pinnedChances(result)]),
    make("span", "decider doubt", decider?.brief ?? ""),
    make("span", "basis quiet", basis(result)),
  );
  byId("decider").textContent = decider?.full ?? "";
  byId("reason").replaceChildren(...reason(result, record));
  // Where the pinned answer sums some classes up, this lists each of them.
  const possible = inShownOrder(pairs).filter(([, share]) => share > 0);
  byId("chances").replaceChildren(isNumeric ? "" : chances(possible, className));
  byId("chances").hidden = classes.length <= MOST_PINNED_CLASSES;
  byId("why").hidden = false;
  showPath(result.weights);
  centreInPicture(heaviestFirst(result)[0]);
}

function showNoAnswer(message, tone) {
  byId("answer").replaceChildren(make("span", `message ${tone}`, message));
  byId("why").hidden = true;
  showPath(new Map());
  centreInPicture(root);
}

// The search box sticks below the answer, and scrolling must keep clear of both.
new ResizeObserver(() => {
  const height = `${byId("answer").offsetHeight}px`;
  document.documentElement.style.setProperty("--answer-height", height);
}).observe(byId("answer"));
