// The page around the player: tables that always fit, and sections that unfold for a link or for print.
"use strict";

const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const make = (tag, properties = {}) => Object.assign(document.createElement(tag), properties);
let foldedBeforePrint = null;

function stackTables(shouldStack) {
  all("table").forEach((table) => table.classList.remove("stacked"));
  all("table").filter(shouldStack).forEach((table) => table.classList.add("stacked"));
}

function fitTables() {
  if (!foldedBeforePrint) stackTables((table) => table.offsetWidth > table.parentElement.clientWidth);
}

// Only a real table is copied as rows and columns. A selection that begins among stacked rows lacks their headings.
function unstackForCopy() {
  const selection = getSelection(), range = selection.rangeCount ? selection.getRangeAt(0).cloneRange() : null;
  const rows = range ? all(".stacked tbody tr").filter((row) => range.intersectsNode(row)) : [];
  const isOneCell = all("td").some((cell) => cell.contains(range?.commonAncestorContainer ?? null));
  const table = isOneCell ? null : rows[0]?.closest("table");
  stackTables(() => false);
  if (!table?.contains(range.startContainer)) return setTimeout(fitTables);
  const left = [...table.tBodies[0].rows].filter((row) => !rows.includes(row));
  left.forEach((row) => (row.hidden = true));
  selection.setBaseAndExtent(table, 0, range.endContainer, range.endOffset);
  setTimeout(() => {
    left.forEach((row) => (row.hidden = false));
    fitTables();
  });
}

function unfold(hash) {
  const section = byId(hash.slice(1));
  if (section instanceof HTMLDetailsElement) section.open = true;
}

addEventListener("resize", fitTables);
addEventListener("toggle", fitTables, true);
addEventListener("hashchange", () => unfold(location.hash));
all("a").forEach((link) => link.addEventListener("click", () => unfold(link.hash)));
addEventListener("copy", unstackForCopy);
addEventListener("beforeprint", () => {
  foldedBeforePrint ??= all("details:not([open])");
  foldedBeforePrint.forEach((section) => (section.open = true));
  stackTables((table) => table.classList.contains("too-wide-to-print"));
});
addEventListener("afterprint", () => {
  foldedBeforePrint?.forEach((section) => (section.open = false));
  foldedBeforePrint = null;
  fitTables();
});
unfold(location.hash);
fitTables();
