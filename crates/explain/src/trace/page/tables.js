// The list of classes, and the two lists that search it: sources and loaders.
function searchFor(text) {
  byId("search").value = text;
  byId("search").oninput();
  byId("search").scrollIntoView({ block: "center" });
}

function setUpClasses() {
  const PAGE = 200;
  // One class is spelled `a.b.C.D`, `a/b/C$D.class` and `La/b/C$D;`.
  const plain = text => text.replace(/[/$]/g, ".").toLowerCase();
  const queryOf = text => plain(text.trim().replace(/^\[*L(.*);$/, "$1").replace(/\.class$/, ""));
  const sourceOf = life => life.lookup ? "not found" : life.source ?? "";
  const fileOf = life => sourceOf(life).split("/").pop();
  const triggerOf = life => life.initialized?.trigger ?? "";
  const timeOf = life => life.initialized ? lengthOf(life) : -1;
  const isOwn = life => isBlamed(life) || !life.system && !life.lookup;
  const alphabetical = textOf => (a, b) => textOf(a).localeCompare(textOf(b), "en");
  const columns = [
    { title: "Class", order: alphabetical(life => life.name) },
    { title: "Source", order: alphabetical(fileOf) },
    { title: "Initialized by", order: alphabetical(triggerOf) },
    { title: "ms", order: (a, b) => timeOf(a) - timeOf(b), isNumber: true },
  ];
  const keys = new Map(lives.map(life => {
    const loader = loaderNames.get(life.loader) ?? "";
    return [life, plain([life.name, brief(life.name), sourceOf(life), loader, brief(loader), ...conflictsOf(life)].join("\n"))];
  }));
  const rows = new Map();
  let order = (a, b) => isBlamed(b) - isBlamed(a) || isOwn(b) - isOwn(a);
  let matches = [];
  let picked = null;

  function row(life) {
    const node = element("tr", isBlamed(life) ? "blamed" : "",
      cell("", link(brief(life.name), () => reveal(life)), life.name),
      cell("faint", fileOf(life), sourceOf(life)),
      cell("", brief(triggerOf(life)), triggerOf(life)),
      element("td", "number", life.initialized ? ms(lengthOf(life)) : ""));
    node.classList.toggle("picked", life === picked);
    rows.set(life, node);
    return node;
  }

  function showMore() {
    byId("classes").append(...matches.slice(rows.size, rows.size + PAGE).map(row));
    byId("more").hidden = rows.size >= matches.length;
  }

  function search() {
    const query = queryOf(byId("search").value);
    matches = lives.filter(life => query ? keys.get(life).includes(query) : byId("system").checked || isOwn(life)).sort(order);
    rows.clear();
    byId("classes").replaceChildren();
    byId("matches").textContent = counted(matches.length, "match", "matches");
    showMore();
  }

  function sortBy(column, heading) {
    const descends = heading.ariaSort ? heading.ariaSort === "ascending" : column.isNumber;
    for (const other of heading.parentNode.children) other.ariaSort = null;
    heading.ariaSort = descends ? "descending" : "ascending";
    order = descends ? (a, b) => column.order(b, a) : column.order;
    search();
  }

  for (const column of columns) {
    const heading = element("th", column.isNumber ? "number" : "", link(column.title, () => sortBy(column, heading)));
    byId("columns-of-classes").append(heading);
  }
  onPick.push(life => {
    rows.get(picked)?.classList.remove("picked");
    rows.get(life)?.classList.add("picked");
    picked = life;
  });
  byId("search").oninput = byId("system").onchange = search;
  byId("more").onclick = showMore;
  // A browser may restore the controls when the user comes back to the page.
  addEventListener("pageshow", search);
  search();
}

function setUpCosts() {
  const sources = new Set(account.classes.map(life => life.source));
  for (const cost of account.costs) {
    const name = sources.has(cost.source) ? link(cost.source.split("/").pop(), () => searchFor(cost.source)) : cost.source;
    const numbers = [cost.classes.toLocaleString("en"), ...[cost.loading, cost.linking, cost.initializing].map(ms)];
    byId("costs").append(element("tr", "", cell("", name, cost.source), ...numbers.map(it => element("td", "number", it))));
  }
}

function setUpLoaders() {
  const classes = grouped(account.classes, life => life.loader);
  const names = new Set(loaderNames.values());
  const children = grouped(account.loaders, loader => names.has(loader.parent) ? loader.parent : null);

  function list(parent) {
    const node = element("ul", "");
    const loaders = children.get(parent) ?? [];
    // Names need not be unique, so each list is used once.
    children.delete(parent);
    for (const loader of loaders) {
      const defined = classes.get(loader.id) ?? [];
      const facts = [counted(defined.length, "class", "classes"), loader.first_used && `first used in ${brief(loader.first_used)}`];
      const details = element("span", "faint", ` ${facts.filter(Boolean).join(", ")}`);
      node.append(element("li", "", link(brief(loader.name), () => searchFor(loader.name)), details, list(loader.name)));
    }
    return node;
  }

  byId("loaders").append(list(null));
}
