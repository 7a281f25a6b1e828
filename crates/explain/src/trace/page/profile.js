// The flame graphs of --profile. Callers are above their callees, and a bar's width is its share of the samples.
if (account.profile) {
  const ROW = 18;
  const LEAST_SHARE = 0.002;
  const { labels, time, allocation } = account.profile;
  const bytes = number => number < 2 ** 20 ? `${(number / 1024).toFixed(1)} KB` : `${(number / 2 ** 20).toFixed(1)} MB`;

  function flameGraph(id, title, nodes, amount) {
    const root = { name: "all", kind: "system", total: 0, children: [] };
    const all = nodes.map(node => ({ ...labels[node.label], total: node.weight, children: [] }));
    for (let at = all.length - 1; at >= 0; at--) {
      const parent = all[at].parent = all[nodes[at].parent] ?? root;
      parent.total += all[at].total;
      parent.children.push(all[at]);
    }
    const describe = node => `${node.name}: ${amount(node.total)}, ${(100 * node.total / root.total).toFixed(1)}%`;
    const graph = Object.assign(element("div", "flames"), { id });
    const status = element("p", "faint status", root.total ? "Click a bar to zoom in, and one above it to zoom out" : "No sample was taken");
    const search = Object.assign(element("input", ""), { type: "search", placeholder: "Highlight a method or class", ariaLabel: `Search ${title}` });
    const matches = node => search.value !== "" && node !== root && node.name.toLowerCase().includes(search.value.toLowerCase());
    // A recursive method counts once.
    const matching = node => matches(node) ? node.total : node.children.reduce((sum, child) => sum + matching(child), 0);
    let focus = root;

    function draw() {
      const bars = [];
      let rows = 0;
      function addBar(node, row, left, share) {
        const bar = link(share > 0.3 ? node.name : node.name.replace(/^(?:[a-z]\w*\.)+(?=[A-Z])/, ""), () => { focus = node; draw(); });
        bar.className = matches(node) ? "match" : node.kind;
        bar.title = describe(node);
        bar.onmouseenter = () => status.textContent = bar.title;
        Object.assign(bar.style, { top: `${row * ROW}px`, left: `${100 * left}%`, width: `${100 * share}%` });
        bars.push(bar);
        rows = Math.max(rows, row + 1);
      }
      function addTree(node, row, left) {
        if (node.total / focus.total < LEAST_SHARE) return;
        addBar(node, row, left, node.total / focus.total);
        for (const child of node.children.sort((a, b) => b.total - a.total)) {
          addTree(child, row + 1, left);
          left += child.total / focus.total;
        }
      }
      const callers = [];
      for (let node = focus.parent; node; node = node.parent) callers.unshift(node);
      for (const [row, node] of callers.entries()) addBar(node, row, 0, 1);
      addTree(focus, callers.length, 0);
      graph.replaceChildren();
      for (const bar of bars) graph.append(bar);
      graph.style.height = `${rows * ROW}px`;
    }

    if (root.total) {
      search.oninput = () => {
        draw();
        status.textContent = search.value ? describe({ name: "Matches", total: matching(root) }) : describe(root);
      };
      draw();
    }
    const heading = element("h2", "", `${title} `, element("small", "", amount(root.total)), search);
    return element("section", "profile", heading, element("div", "scroll", graph), status);
  }

  byId("outcome").after(
    flameGraph("time-flames", "Time", time, number => counted(number, "sample", "samples")),
    flameGraph("allocation-flames", "Allocation", allocation, bytes));
}
