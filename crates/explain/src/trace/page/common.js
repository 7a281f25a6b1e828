"use strict";
// The data, and what all parts of the page share. Names come from class files, so they reach the document only as text.
const byId = id => document.getElementById(id);
const account = JSON.parse(byId("account").textContent);
const loaderNames = new Map(account.loaders.map(loader => [loader.id, loader.name]));
const ms = time => (time / 1000).toFixed(1);
const endOf = life => life.initialized.end ?? account.duration;
const lengthOf = life => endOf(life) - life.initialized.time;
// `org.example.app.Main` as `o.e.a.Main`, for narrow columns.
const brief = text => text.replace(/(?:\b[a-z]\w*\.){3,}/g, packages => packages.replace(/(\w)\w*/g, "$1"));
const counted = (number, one, many) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

const errors = account.findings.filter(it => it.role === "fatal" || it.role === "reported");
const blamed = new Set(errors.map(it => it.class));
const isBlamed = life => blamed.has(life.name);
// A name that was looked for in vain is listed like a class. The JDK's own searches do not concern the program.
const absent = account.absent.filter(it => it.site || blamed.has(it.name)).map(it => ({ name: it.name, asked: it.asked, lookup: it }));
const lives = [...account.classes, ...absent];

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function link(text, action) {
  return Object.assign(element("button", "", text), { onclick: action });
}

// A cell that may be clipped, with its whole text as a tooltip.
function cell(className, content, title) {
  return Object.assign(element("td", className, content), { title });
}

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    groups.has(key) ? groups.get(key).push(item) : groups.set(key, [item]);
  }
  return groups;
}

const conflictsByClass = grouped(account.conflicts.flatMap(it => it.classes.map(name => [name, it.title])), ([name]) => name);
const conflictsOf = life => (conflictsByClass.get(life.name) ?? []).map(([, title]) => title);

// Each part that shows which class is picked adds a function here.
const onPick = [];

function pick(life) {
  for (const show of onPick) show(life);
}

// Picks a class for the user, who must then see its details.
function reveal(life) {
  pick(life);
  byId("life").scrollIntoView({ block: "nearest" });
}
