// The details of the class that is picked.
function setUpLife() {
  const moment = it => it && [`${ms(it.time)} ms, thread "${account.threads[it.thread]}"`, it.trigger, it.site && `in ${it.site}`]
    .filter(Boolean).join(" · ");

  function rowsOf(life) {
    const asked = ["Loaders asked", life.asked.map(id => brief(loaderNames.get(id) ?? "a loader")).join(" → ")];
    if (life.lookup) return [["Not loaded", moment(life.lookup)], asked];
    const start = life.initialized;
    const outer = account.classes[start?.within];
    return [
      ["Defined by", loaderNames.get(life.loader)],
      ["From", life.source],
      ["Other copies", conflictsOf(life).join("; ")],
      asked,
      ["Loaded", moment(life.loaded) ?? "as the VM started"],
      ["First resolved", moment(life.resolved)],
      ["Verified", moment(life.verified)],
      ["Prepared", life.prepared && `${ms(life.prepared)} ms`],
      ["Initialized", moment(start) ?? (life.loaded && "never")],
      ["While initializing", outer && link(outer.name, () => reveal(outer))],
      [start?.failed ? "Failed after" : start?.end ? "Took" : "Not ended after", start && `${ms(lengthOf(life))} ms`],
      ["Unloaded", life.unloaded && `${ms(life.unloaded)} ms`],
    ];
  }

  // The panel is narrow, so a long name breaks at its dots.
  const breakable = value => typeof value === "string" ? value.split(/(?=[.$][A-Za-z<])/).flatMap(part => [part, element("wbr", "")]) : [value];

  onPick.push(life => {
    const rows = rowsOf(life).filter(([, value]) => value);
    const list = element("dl", "", ...rows.flatMap(([term, value]) => [element("dt", "", term), element("dd", "", ...breakable(value))]));
    byId("life").replaceChildren(element("h3", isBlamed(life) ? "blamed" : "", ...breakable(life.name)), list);
  });
}
