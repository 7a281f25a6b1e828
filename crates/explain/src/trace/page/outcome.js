// The top of the page: how the run ended, what went wrong, and apart from that what did no harm.
function setUpOutcome() {
  const MAX_NAMES = 8;
  const LABELS = { fatal: "Fatal", reported: "Reported", suspicious: "Warning" };
  const some = names => names.slice(0, MAX_NAMES).join(", ") + (names.length > MAX_NAMES ? ` and ${names.length - MAX_NAMES} more` : "");

  function card({ role, headline, notes, help, class: name }) {
    const label = LABELS[role] ? [element("span", "label", LABELS[role]), " "] : [];
    const node = element("article", role, element("h3", "", ...label, headline), ...notes.map(it => element("p", "faint", it)));
    if (help) node.append(element("p", "", element("strong", "", "What to do: "), help));
    const life = name && lives.findLast(it => it.name === name);
    if (life) node.append(link(`Show ${brief(name)}`, () => reveal(life)));
    return node;
  }

  function folded(title, findings) {
    return findings.length ? [element("details", "", element("summary", "", title), ...findings.map(card))] : [];
  }

  const leaks = (account.leaks ?? []).map(it =>
    ({ role: "suspicious", headline: `${it.loader} was ${it.state}, but is still reachable`, notes: [it.path.join(" → ")] }));
  const conflicts = account.conflicts.map(it => ({ role: "handled", headline: it.title, notes: [some(it.classes)] }));
  const handled = account.findings.filter(it => it.role === "handled");
  const serious = account.findings.filter(it => it.role !== "handled");
  byId("verdict").textContent = account.outcome;
  byId("outcome").className = account.failed ? "failure" : errors.length ? "trouble" : "success";
  byId("findings").append(
    ...[...serious, ...leaks].map(card),
    ...folded(`${counted(handled.length, "event", "events")} that the program handled or lived with`, handled),
    ...folded(`${counted(conflicts.length, "group", "groups")} of classes that exist more than once`, conflicts));
}
