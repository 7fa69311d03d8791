// Shows the table or one function, as the page's address says, and gives a function its controls.

import { Place, readEntries, unpack } from "./data.js";
import { attributeAt, counted, find, html, onKeys, refill, span } from "./dom.js";
import { Graph } from "./graph.js";
import { Listing } from "./listing.js";
import { showPanels } from "./panels.js";
import { Plot } from "./plot.js";
import { overlaps, parseRegisters, registerName } from "./registers.js";
import { Table } from "./table.js";

/** @import { Details, Row, Runs } from "./data.js" */

/** @param {Place} place */
function addMarking(place) {
  const { code } = place;
  const input = find("#register", HTMLInputElement);
  const count = (/** @type {Runs[]} */ all) => all.filter((runs) => overlaps(runs, place.marked)).length;
  place.onMark.push(() => {
    const isMarked = place.marked.length > 0;
    if (String(parseRegisters(input.value)) !== String(place.marked))
      input.value = isMarked ? registerName(place.marked) : "";
    const counts = [
      span("key write", `written ${count(code.writes)}`),
      span("key read", `read ${count(code.reads)}`),
      span("key live", `live at ${count(code.live)}`),
    ];
    refill(find("#marking", HTMLElement), isMarked ? counts : []);
  });
  input.oninput = () => place.mark(parseRegisters(input.value));
  find("#function", HTMLElement).onclick = (event) => {
    const run = parseRegisters(attributeAt(event, "data-register") ?? "");
    if (run.length > 0) place.mark(String(run) === String(place.marked) ? [] : run);
  };
}

/** @param {Place} place */
function addNavigation(place) {
  const { code } = place;
  const [register, search] = ["#register", "#find"].map((id) => find(id, HTMLInputElement));
  const listing = find("#listing", HTMLElement);
  // The start of a plateau counts as one peak.
  const toPeak = () => place.seek((at) => code.totals[at] === place.peak && code.totals[at - 1] !== place.peak, 1);
  const toAccess = (/** @type {number} */ direction) =>
    place.seek((at) => overlaps(code.reads[at], place.marked) || overlaps(code.writes[at], place.marked), direction);
  const toText = (/** @type {number} */ direction) => {
    const wanted = search.value.toLowerCase();
    const texts = (/** @type {number} */ at) => [
      code.texts[at],
      ...(code.operandNames[at] ?? []).map((it) => it.name),
      code.labels[at],
      code.sources[at]?.text,
      `0x${place.address(at)}`,
    ];
    const isFound = place.seek((at) => texts(at).some((text) => text?.toLowerCase().includes(wanted)), direction);
    search.ariaInvalid = String(!isFound);
  };
  find("#peak", HTMLElement).onclick = toPeak;
  onKeys(search, { Enter: (event) => toText(event.shiftKey ? -1 : 1) });
  onKeys(register, { Enter: (event) => toAccess(event.shiftKey ? -1 : 1) });
  onKeys(document, {
    p: toPeak,
    n: () => toAccess(1),
    N: () => toAccess(-1),
    r: () => register.select(),
    "/": () => search.select(),
    Escape: (event) => (event.target instanceof HTMLInputElement ? listing.focus() : place.mark([])),
  });
  listing.focus({ preventScroll: true });
}

/**
 * @param {Row} row
 * @param {Details} code
 */
function showFunction(row, code) {
  const view = find("#function", HTMLElement);
  view.replaceChildren(find("#function-view", HTMLTemplateElement).content.cloneNode(true));
  const heading = find("#name", HTMLElement);
  heading.textContent = row.name;
  heading.title = row.name === row.symbol ? row.name : `${row.name}\n${row.symbol}`;
  const index = entries.some((entry) => entry.row.object > 0) ? `Index ${row.object} · ` : "";
  find("#place", HTMLElement).textContent = `${index}${row.target} · ${counted(row.instructions, "instruction")}`;
  const facts = code.facts.map(({ topic, text }) => html("div", {}, [html("dt", {}, [topic]), html("dd", {}, [text])]));
  refill(find("#facts", HTMLElement), facts);
  if (code.texts.length === 0) return;

  const place = new Place(code);
  view.classList.toggle("has-agprs", new Plot(place).hasAgprs);
  new Listing(place);
  new Graph(place);
  addMarking(place);
  addNavigation(place);
  showPanels(place);
}

const entries = readEntries();
const table = new Table(entries);
const fileName = document.title;
let lastOpened = -1;

async function route() {
  const address = location.hash;
  const entry = /^#\d+$/.test(address) ? entries[Number(address.slice(1))] : undefined;
  const code = entry && (await unpack(entry));
  if (address !== location.hash) return;
  find("#overview", HTMLElement).hidden = Boolean(entry);
  find("#function", HTMLElement).hidden = !entry;
  document.title = entry ? `${entry.row.name} · ${fileName}` : fileName;
  if (entry && code) {
    lastOpened = entry.number;
    showFunction(entry.row, code);
  } else {
    find("#function", HTMLElement).replaceChildren();
    onKeys(document, { "/": () => table.filter.select() });
    table.focusEntry(lastOpened);
  }
}

if (entries.length === 1 && !location.hash) history.replaceState(null, "", "#0");
addEventListener("hashchange", route);
await route();
