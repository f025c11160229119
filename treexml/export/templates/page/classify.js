// Loads the model, and sends a record down the tree as treexml's predictors do.
const model = JSON.parse(document.getElementById("model").textContent);
const { nodes, classes } = model;
const [root] = nodes;
const attributes = new Map(model.attributes.map((attribute) => [attribute.index, attribute]));
const isNumeric = classes.length === 0;

// A node's `answer`, `votes` and `observed` hold pairs: a class with its share, or 0 with the number.
// The page's data leaves the last two out where they equal the answer.
for (const node of nodes) {
  const parent = nodes[node.parent];
  Object.assign(node, { parent, children: [], depth: parent ? parent.depth + 1 : 0 });
  node.position = parent ? parent.children.push(node) : 1; // Among its siblings, from 1.
  node.votes ??= node.answer;
  node.observed ??= node.answer;
}
const isLeaf = (node) => node.children.length === 0;
const leaves = nodes.filter(isLeaf);
for (const [index, leaf] of leaves.entries()) leaf.number = index + 1;

// The nodes above a node, from the root down.
function ancestors(node) {
  const found = [];
  for (let above = node.parent; above; above = above.parent) found.push(above);
  return found.reverse();
}

function meets(branch, value) {
  if ("known" in branch) return branch.known === (value !== undefined);
  if (value === undefined) return false;
  if ("values" in branch) return branch.values.includes(value);
  return "highest" in branch ? value <= branch.highest : value >= branch.lowest;
}

const expectedCost = (probabilities, k) =>
  probabilities.reduce((sum, p, actual) => sum + p * model.costs[actual][k], 0);

// Returns the likeliest class or, with costs, the cheapest. Of classes that tie, the first wins.
function decide(votes) {
  if (isNumeric) return votes[0];
  const scores = model.costs ? classes.map((_, k) => -expectedCost(votes, k)) : votes;
  const least = Math.max(...scores) - model.tie;
  return scores.findIndex((score) => score >= least);
}

// Returns the probability from which class `k` is the cheapest answer, if the other classes keep
// their proportions. Expected costs are linear in it, so each rival has one break-even point.
function breakEven(votes, k) {
  const others = votes.map((p, other) => (other === k ? 0 : p / (1 - votes[k])));
  const points = classes.map((_, rival) => {
    const lossIfWrong = expectedCost(others, k) - expectedCost(others, rival);
    const gainIfRight = model.costs[k][rival] - model.costs[k][k];
    return lossIfWrong > 0 ? lossIfWrong / (lossIfWrong + gainIfRight) : 0;
  });
  return Math.max(...points);
}

// `record` maps an attribute's index to a code, a number or milliseconds, unless that is missing.
function classify(record) {
  const weights = new Map([[root, 1]]); // The share of the record that reaches each node.
  const ends = [];
  const unplaced = new Set(); // The attributes that met no branch's test, from the top down.
  // A loop over a Map also visits the entries that it adds.
  for (const [node, weight] of weights) {
    const taken = node.children.find((child) => meets(child, record.get(node.attribute)));
    if (taken) {
      weights.set(taken, weight);
      continue;
    }
    if (!isLeaf(node)) unplaced.add(node.attribute);
    const sharing = node.children.filter((child) => child.share > 0);
    for (const child of sharing) weights.set(child, weight * child.share);
    if (!sharing.length) ends.push(node);
  }
  const [answer, votes, observed] = ["answer", "votes", "observed"].map((key) => {
    const blend = Array(classes.length || 1).fill(0);
    for (const end of ends) {
      for (const [k, value] of end[key]) blend[k] += weights.get(end) * value;
    }
    return blend;
  });
  const decision = ends.length === 1 ? ends[0].decision : decide(votes);
  return { answer, votes, observed, decision, weights, ends, unplaced };
}
