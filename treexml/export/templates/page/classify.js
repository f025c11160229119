// The model, and the same walk as treexml's predictors. Nodes are in document order.
const model = JSON.parse(document.getElementById("model").textContent);
const { nodes, classes } = model;
const [root] = nodes;
const isNumeric = classes.length === 0;

for (const [id, node] of nodes.entries()) {
  const parent = nodes[node.parent];
  Object.assign(node, { id, parent, children: [], depth: parent ? parent.depth + 1 : 0 });
  node.place = parent ? parent.children.push(node) : 1; // Among its siblings, from 1.
}
const isLeaf = (node) => node.children.length === 0;
const leaves = nodes.filter(isLeaf);
for (const [index, leaf] of leaves.entries()) leaf.number = index + 1;

// The nodes above one, from the root down.
function ancestors(node) {
  const found = [];
  for (let above = node.parent; above; above = above.parent) found.push(above);
  return found.reverse();
}

function meets(branch, value) {
  if (value === undefined) return false;
  if ("values" in branch) return branch.values.includes(value);
  return "highest" in branch ? value <= branch.highest : value >= branch.lowest;
}

// The first class that ties for the highest probability or the least expected cost; or the number.
function decide(answer) {
  if (isNumeric) return answer[0];
  const cost = (k) => answer.reduce((sum, p, actual) => sum + p * model.costs[actual][k], 0);
  const merits = model.costs ? classes.map((_, k) => -cost(k)) : answer;
  const least = Math.max(...merits) - model.tie;
  return merits.findIndex((merit) => merit >= least);
}

// `record` maps an attribute's index to a code, a number or milliseconds, unless that is missing.
function classify(record) {
  const weights = new Map([[root, 1]]); // The part of the record that gets to each node.
  const ends = [];
  const unplaced = new Set(); // The attributes that met no branch's test, from the top down.
  for (const [node, weight] of weights) {
    // This also visits what it adds.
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
  const answer = Array(classes.length || 1).fill(0);
  for (const end of ends) {
    for (const [k, figure] of end.answer) answer[k] += weights.get(end) * figure;
  }
  const decision = ends.length === 1 ? ends[0].decision : decide(answer);
  return { answer, decision, weights, ends, unplaced };
}
