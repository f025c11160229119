// The model, and the same walk as treexml's predictors. Nodes are in document order.
const model = JSON.parse(document.getElementById("model").textContent);
const { nodes } = model;

for (const [id, node] of nodes.entries()) {
  const parent = nodes[node.parent];
  Object.assign(node, { id, parent, children: [], depth: parent ? parent.depth + 1 : 0 });
  node.place = parent ? parent.children.push(node) : 1;
}

function meets(node, value) {
  if (value === undefined) return false;
  if ("in" in node) return node.in.includes(value);
  return "le" in node ? value <= node.le : value >= node.ge;
}

// `record` has a code, a number or milliseconds for each attribute, or undefined if it is missing.
function classify(record) {
  const probabilities = model.classes.map(() => 0);
  const weights = new Map([[nodes[0], 1]]);
  const needed = new Set(); // The attributes that the walk asked for in vain, from the top down.
  for (const [node, weight] of weights) { // This also visits what it adds.
    if (!node.children.length) {
      for (const [k, probability] of node.held) probabilities[k] += weight * probability;
      continue;
    }
    const { attribute } = node.children[0];
    const taken = node.children.find((child) => meets(child, record[attribute]));
    if (record[attribute] === undefined) needed.add(attribute);
    for (const child of taken ? [taken] : node.children.filter((child) => child.share > 0)) {
      weights.set(child, taken ? weight : weight * child.share);
    }
  }
  const least = Math.max(...probabilities) - model.tie;
  return { probabilities, label: probabilities.findIndex((p) => p >= least), weights, needed };
}
