// Finding nodes: by the search box, and by choosing a class in the legend.
const MOST_REVEALED = 200; // The way to this many matches opens at once.
const search = { chosenClass: null, matches: [], position: 0 };

const leavesOf = (k) => leaves.filter((leaf) => leaf.decision === k);
const withAncestors = (some) => new Set(some.flatMap((node) => [...ancestors(node), node]));

// A class's whole name finds its leaves. Other text is looked for in tests, notes and classes.
function matching(query, among) {
  const folded = query.toLowerCase();
  const named = classes.includes(query)
    ? classes.indexOf(query)
    : classes.findIndex((name) => name.toLowerCase() === folded);
  if (named >= 0) return among.filter((node) => isLeaf(node) && node.decision === named);
  return among.filter((node) => {
    const texts = [node.text, node.note, isLeaf(node) ? classes[node.decision] : ""];
    return texts.some((text) => text?.toLowerCase().includes(folded));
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

function step(by) {
  goToMatch(search.position + by);
  view.current.row.scrollIntoView({ block: "center" });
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

byId("search").addEventListener("input", find);
byId("search").addEventListener("keydown", ({ key, shiftKey }) => {
  if (key === "Enter") step(shiftKey ? -1 : 1);
});
byId("previous").addEventListener("click", () => step(-1));
byId("next").addEventListener("click", () => step(1));
