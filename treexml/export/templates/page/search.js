// Finds nodes by the search box, or by the class that is chosen in the legend.
const MOST_REVEALED = 200; // The paths to this many matches are opened at once.
const search = { chosenClass: null, matches: [], position: 0 };

const leavesOf = (k) => leaves.filter((leaf) => leaf.decision === k);
const withAncestors = (some) => new Set(some.flatMap((node) => [...ancestors(node), node]));

// Case, spaces and the spelling of a sign do not matter, so "AGE≤30" finds "age <= 30".
function searchKey(text) {
  const folded = text.normalize("NFKC").toLowerCase().replace(/\s/g, "");
  return folded.replaceAll("≤", "<=").replaceAll("≥", ">=").replaceAll("==", "=");
}

// Returns a branch's attribute, each label that takes it, and each as a test such as "housing=rent".
// A group's text may not list all its labels.
function terms(node) {
  if (node === root) return [];
  const { index, name, values } = attributes.get(node.parent.attribute);
  let codes = node.values ?? [];
  if (codes.length > 1) {
    const earlier = ancestors(node).filter((above) => above.parent?.attribute === index);
    codes = codes.filter((code) => earlier.every((above) => meets(above, code)));
  }
  return [name, ...codes.flatMap((code) => [values[code], `${name}=${values[code]}`])];
}

// A class's name may be as short as "a", so it must match a whole term. Other text may match part
// of a test, a note or a class.
function matching(query, among) {
  const key = searchKey(query);
  const leafNumber = Number(/^leaf(\d+)$/.exec(key)?.[1]);
  const isWhole = leafNumber > 0 || classes.some((name) => searchKey(name) === key);
  return among.filter((node) => {
    const answer = isLeaf(node) ? [classes[node.decision] ?? formatPrediction(node.decision)] : [];
    const texts = [node.text, node.inFull, node.note, node.fixed && "fixed", ...answer];
    node.keys ??= [...texts, ...terms(node)].filter(Boolean).map(searchKey);
    if (node.number === leafNumber) return true;
    return isWhole ? node.keys.includes(key) : node.keys.some((text) => text.includes(key));
  });
}

function find() {
  const query = byId("search").value.trim();
  const chosen = search.chosenClass === null ? null : leavesOf(search.chosenClass);
  view.only = chosen && withAncestors(chosen);
  const inView = nodes.filter((node) => !view.only || view.only.has(node));
  search.matches = query ? matching(query, inView) : (chosen ?? []);
  view.matches = new Set(search.matches);
  opened.bySearch = new Set(search.matches.slice(0, MOST_REVEALED).flatMap(ancestors));
  byId("results").hidden = !query && !chosen;
  goToMatch(0);
}

function goToMatch(position) {
  const { length } = search.matches;
  byId("tree").querySelector(".found")?.classList.remove("found");
  byId("previous").disabled = byId("next").disabled = !length;
  if (!length) {
    byId("found").textContent = "No matches";
    draw();
    return;
  }
  search.position = (position + length) % length;
  byId("found").textContent = `${search.position + 1} of ${length.toLocaleString("en")}`;
  view.current = search.matches[search.position];
  for (const node of ancestors(view.current)) opened.bySearch.add(node);
  draw();
  view.current.row.classList.add("found");
}

function scrollToMatch() {
  if (search.matches.length) view.current.row.scrollIntoView({ block: "center" });
}

function step(by) {
  goToMatch(search.position + by);
  scrollToMatch();
}

const legendButtons = classes.map((_, k) => {
  const count = make("small", "quiet", `(${counted(leavesOf(k).length, "leaf", "leaves")})`);
  const button = make("button", "", decisionLabel(k, "name"), " ", count);
  button.setAttribute("aria-pressed", false);
  button.addEventListener("click", () => {
    search.chosenClass = search.chosenClass === k ? null : k;
    legendButtons.forEach((other, index) =>
      other.setAttribute("aria-pressed", index === search.chosenClass),
    );
    find();
  });
  return button;
});
if (isNumeric) byId("legend").remove();
else byId("legend").append(...legendButtons);

byId("search").addEventListener("input", () => {
  find();
  scrollToMatch();
});
byId("search").addEventListener("keydown", ({ key, shiftKey }) => {
  if (key === "Enter") step(shiftKey ? -1 : 1);
});
byId("previous").addEventListener("click", () => step(-1));
byId("next").addEventListener("click", () => step(1));
