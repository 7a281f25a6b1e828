"use strict";
// Names come from class files, so they reach the document only as text nodes.
const byId = id => document.getElementById(id);
const account = JSON.parse(byId("account").textContent);
const loaderNames = new Map(account.loaders.map(loader => [loader.id, loader.name]));
const ms = time => (time / 1000).toFixed(1);
const endOf = life => life.initialized.end ?? account.duration;
const lengthOf = life => endOf(life) - life.initialized.time;
// `org.example.app.Main` as `o.e.a.Main`, for narrow columns.
const brief = text => text.replace(/(?:\b[a-z]\w*\.){3,}/g, packages => packages.replace(/(\w)\w*/g, "$1"));
const counted = (number, one, many) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function link(text, action) {
  return Object.assign(element("button", "", text), { onclick: action });
}

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    groups.has(key) ? groups.get(key).push(item) : groups.set(key, [item]);
  }
  return groups;
}

function showLife(life) {
  const moment = it => it && [`${ms(it.time)} ms, thread "${account.threads[it.thread]}"`, it.trigger, it.site && `in ${brief(it.site)}`]
    .filter(Boolean).join(" · ");
  const start = life.initialized, outer = account.classes[start?.within];
  const rows = [
    ["Defined by", loaderNames.get(life.loader)],
    ["From", life.source],
    ["Loaders asked", life.asked.map(id => brief(loaderNames.get(id))).join(" → ")],
    ["Loaded", moment(life.loaded) ?? "as the VM started"],
    ["First resolved", moment(life.resolved)],
    ["Verified", moment(life.verified)],
    ["Prepared", life.prepared && `${ms(life.prepared)} ms`],
    ["Initialized", moment(start) ?? (life.loaded && "never")],
    ["While initializing", outer && link(outer.name, () => showLife(outer))],
    [start?.failed ? "Failed after" : start?.end ? "Took" : "Not ended after", start && `${ms(lengthOf(life))} ms`],
    ["Unloaded", life.unloaded && `${ms(life.unloaded)} ms`],
  ].filter(([, value]) => value);
  const list = element("dl", "", ...rows.flatMap(([term, value]) => [element("dt", "", term), element("dd", "", value)]));
  byId("life").replaceChildren(element("h3", "", life.name), list);
}

function setUpClasses() {
  const PAGE = 200;
  const keys = account.classes.map(it => `${it.name}\n${it.source ?? ""}\n${loaderNames.get(it.loader)}`.toLowerCase());
  let matches = [], shown = 0;
  const row = life => element("tr", life.initialized?.failed ? "failed" : "",
    Object.assign(element("td", "", link(brief(life.name), () => showLife(life))), { title: life.name }),
    element("td", "faint", life.source?.split("/").pop() ?? ""),
    element("td", "", brief(life.initialized?.trigger ?? "")),
    element("td", "number", life.initialized ? ms(lengthOf(life)) : ""));
  const showMore = () => {
    byId("classes").append(...matches.slice(shown, shown += PAGE).map(row));
    byId("more").hidden = shown >= matches.length;
  };
  const search = () => {
    const text = byId("search").value.trim().toLowerCase(), withSystem = byId("system").checked;
    matches = account.classes.filter((life, index) => (withSystem || !life.system) && keys[index].includes(text));
    shown = 0;
    byId("classes").replaceChildren();
    byId("matches").textContent = counted(matches.length, "match", "matches");
    showMore();
  };
  byId("search").oninput = byId("system").onchange = search;
  byId("more").onclick = showMore;
  search();
}

function setUpLoaders() {
  const classes = grouped(account.classes, life => life.loader), names = new Set(loaderNames.values());
  const children = grouped(account.loaders, loader => names.has(loader.parent) ? loader.parent : null);
  const filter = (loader, defined) => () => {
    byId("search").value = loader.name;
    byId("system").checked = defined.every(life => life.system);
    byId("search").oninput();
  };
  const list = parent => {
    const node = element("ul", ""), loaders = children.get(parent) ?? [];
    // Names need not be unique, so each list is used once.
    children.delete(parent);
    for (const loader of loaders) {
      const defined = classes.get(loader.id) ?? [];
      const facts = [counted(defined.length, "class", "classes"), loader.first_used && `first used in ${brief(loader.first_used)}`];
      const details = element("span", "faint", ` ${facts.filter(Boolean).join(", ")}`);
      node.append(element("li", "", link(brief(loader.name), filter(loader, defined)), details, list(loader.name)));
    }
    return node;
  };
  byId("loaders").append(list(null));
}

function setUpFindings() {
  const card = (kind, title, lines) => element("article", kind, element("h3", "", title), ...lines.map(it => element("p", "faint", it)));
  const some = names => names.slice(0, 8).join(", ") + (names.length > 8 ? ` and ${names.length - 8} more` : "");
  const cards = [
    ...account.findings.map(it => card(it.is_warning ? "" : "error", it.headline, [...it.notes, it.help].filter(Boolean))),
    ...(account.leaks ?? []).map(it => card("", `${it.loader} was ${it.state}, but is still reachable`, [it.path.join(" → ")])),
    ...account.conflicts.map(it => card("", it.title, [some(it.classes)])),
  ];
  for (const node of cards.length ? cards : [element("p", "faint", "None.")]) byId("findings").append(node);
}

function setUpTimeline() {
  const ROW = 15, AXIS = 18, LABELS = 110, MAX_DEPTH = 24, MAX_HEIGHT = 8000;
  const canvas = byId("timeline"), pen = canvas.getContext("2d");
  const started = account.classes.filter(life => life.initialized).sort((a, b) => a.initialized.time - b.initialized.time);
  const depths = new Map(), bars = [], lanes = [];
  let height = AXIS;
  for (const [thread, lives] of grouped(started, life => life.initialized.thread)) {
    if (height > MAX_HEIGHT) break;
    let deepest = 0;
    for (const life of lives) {
      const depth = Math.min((depths.get(account.classes[life.initialized.within]) ?? -1) + 1, MAX_DEPTH);
      depths.set(life, depth);
      deepest = Math.max(deepest, depth);
      bars.push({ life, top: height + 3 + depth * ROW });
    }
    lanes.push({ name: account.threads[thread], top: height });
    height += (deepest + 1) * ROW + 6;
  }
  const whole = [started.find(life => !life.system)?.initialized.time ?? 0, account.duration];
  let [from, to] = whole, dragStart = null, width = 0;
  const scale = () => (width - LABELS) / Math.max(to - from, 1);
  const xOf = time => LABELS + (time - from) * scale(), timeAt = x => from + (x - LABELS) / scale();
  const extent = ({ life }) => {
    const left = Math.max(xOf(life.initialized.time), LABELS);
    return [left, endOf(life) < from ? 0 : Math.max(xOf(endOf(life)) - left, 1.5)];
  };
  function draw() {
    width = canvas.clientWidth;
    const faint = getComputedStyle(byId("hover")).color;
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    canvas.style.height = `${height}px`;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px system-ui, sans-serif";
    pen.fillStyle = faint;
    for (let x = LABELS; x < width - 60; x += 140) pen.fillText(`${ms(timeAt(x))} ms`, x, 12);
    for (const lane of lanes) {
      pen.fillStyle = faint;
      pen.fillText(lane.name, 0, lane.top + 16, LABELS - 8);
      pen.fillStyle = "#8884";
      pen.fillRect(0, lane.top, width, 1);
    }
    // By row, how far it is painted. Most bars are narrower than a pixel, and one of them is enough there.
    const painted = new Map();
    for (const bar of bars) {
      const [left, length] = extent(bar), { life, top } = bar;
      if (left > width || (left + length < painted.get(top) + 1 && !life.initialized.failed)) continue;
      painted.set(top, left + length);
      pen.fillStyle = life.initialized.failed ? "#c93b3b" : life.system ? "#7d8796" : "#2f6fd0";
      pen.fillRect(left, top, length, ROW - 2);
      const room = Math.floor((length - 6) / 7);
      pen.fillStyle = "#fff";
      if (room > 3) pen.fillText(life.name.length > room ? `…${life.name.slice(1 - room)}` : life.name, left + 3, top + 11);
    }
  }
  const lifeAt = ({ offsetX: x, offsetY: y }) => bars.find(bar => {
    if (y < bar.top || y >= bar.top + ROW) return false;
    const [left, length] = extent(bar);
    return length > 0 && x >= left - 1 && x <= left + length + 1;
  })?.life;
  canvas.onmousemove = event => {
    const life = lifeAt(event);
    byId("hover").textContent = life ? `${life.name}: ${ms(lengthOf(life))} ms, ${life.initialized.trigger}` : "\u00a0";
  };
  canvas.onmousedown = event => { dragStart = event.offsetX; };
  canvas.onmouseup = event => {
    const ends = [dragStart ?? event.offsetX, event.offsetX].sort((a, b) => a - b), life = lifeAt(event);
    dragStart = null;
    if (ends[1] - ends[0] > 4) {
      [from, to] = ends.map(timeAt);
      draw();
    } else if (life) showLife(life);
  };
  canvas.ondblclick = () => { [from, to] = whole; draw(); };
  addEventListener("resize", draw);
  draw();
}

const own = account.classes.filter(life => !life.system);
document.title = byId("program").textContent = `ijen explain ${account.program}`;
byId("summary").textContent = [
  `${counted(own.length, "class", "classes")} of the program's`,
  `${(account.classes.length - own.length).toLocaleString("en")} of the JDK's or hidden`,
  counted(account.loaders.length, "loader", "loaders"),
  `${ms(account.duration)} ms`,
  `exit status ${account.status}`,
].join(" · ");
setUpTimeline();
setUpLoaders();
setUpFindings();
setUpClasses();
const slowest = own.filter(life => life.initialized).reduce((a, b) => a && lengthOf(a) >= lengthOf(b) ? a : b, null);
if (slowest) showLife(slowest);
