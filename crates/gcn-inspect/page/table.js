// The table of kernels.

import { counted, find, html, listKeys, onKeys, refill, span, within } from "./dom.js";

/** @import { Entry, Row } from "./data.js" */

/** How many rows are made at a time. */
const TABLE_PAGE = 1000;

/** @type {{key: keyof Row, heading: string, help: string, isText?: boolean, isOptional?: boolean}[]} */
const COLUMNS = [
  { key: "name", heading: "Kernel", help: "Its C++ name, if it has one", isText: true },
  { key: "target", heading: "Target", help: "The target of its code object", isText: true },
  { key: "occupancy", heading: "Waves", help: "Waves on one SIMD, out of the most that it holds" },
  { key: "limit", heading: "Limit", help: "What keeps more waves out", isText: true },
  { key: "mustGo", heading: "Must go", help: "VGPRs that must go for one more wave", isOptional: true },
  { key: "peak", heading: "Peak", help: "The most VGPRs that are live at once" },
  { key: "vgprs", heading: "VGPRs", help: "The kernel's count" },
  { key: "agprs", heading: "AGPRs", help: "The kernel's count", isOptional: true },
  { key: "sgprs", heading: "SGPRs", help: "The kernel's count, with VCC and its kin" },
  { key: "lds", heading: "LDS", help: "Bytes for a workgroup" },
  { key: "scratch", heading: "Scratch", help: "Bytes for a work-item", isOptional: true },
  { key: "instructions", heading: "Length", help: "Instructions" },
  { key: "findings", heading: "Findings", help: "Of the checker", isOptional: true },
];

const collator = new Intl.Collator("en", { numeric: true });

/**
 * In a C++ name, the function's own stands out from its type, its scope and its parameters.
 * @param {string} name
 */
function nameParts(name) {
  const own = /(?<![\w$.])[\w$.]+(?=[<(]|$)/.exec(name);
  if (!own) return [name];
  const [before, after] = [name.slice(0, own.index), name.slice(own.index + own[0].length)];
  return [span("quiet", before), html("b", {}, [own[0]]), after];
}

/**
 * @param {Entry} entry
 * @param {keyof Row} key
 * @returns {(Node | string)[]}
 */
function cellContents({ row, number }, key) {
  if (key === "name") {
    const link = html("a", { href: `#${number}`, title: row.name, tabindex: -1 }, nameParts(row.name));
    return row.occupancy === null ? [span("tag", "function"), link] : [link];
  }
  if (key === "occupancy" && row.occupancy !== null) {
    const gauge = span("gauge");
    gauge.style.setProperty("--share", String(row.occupancy / (row.maxOccupancy ?? 1)));
    return [`${row.occupancy}/${row.maxOccupancy}`, gauge];
  }
  if (key === "findings") return row.findings > 0 ? [span("tag finding", row.findings)] : [];
  return [row[key]?.toLocaleString("en") ?? ""];
}

export class Table {
  /** @type {keyof Row | null} */
  key = null;
  direction = 1;
  limit = TABLE_PAGE;
  body = find("tbody", HTMLTableSectionElement);
  filter = find("#filter", HTMLInputElement);
  more = find("#more", HTMLButtonElement);

  /** @param {Entry[]} entries */
  constructor(entries) {
    this.entries = entries;
    this.words = entries.map(({ row }) => `${row.name} ${row.symbol} ${row.target} ${row.limit ?? ""}`.toLowerCase());
    this.columns = COLUMNS.filter((column) => !column.isOptional || entries.some(({ row }) => row[column.key]));
    this.headings = this.columns.map(({ key, heading, help, isText }) => {
      const button = html("button", { type: "button", title: help }, [heading]);
      // The most is of most interest, but for waves and for the registers that one more would cost.
      button.onclick = () => this.sort(key, isText || key === "occupancy" || key === "mustGo" ? 1 : -1);
      return html("th", { scope: "col", class: isText ? `text ${key}` : key }, [button]);
    });
    refill(find("thead tr", HTMLTableRowElement), this.headings);
    this.filter.oninput = () => this.draw();
    this.more.onclick = () => {
      const next = this.limit;
      this.limit += TABLE_PAGE;
      this.draw();
      this.focusRow(next);
    };
    this.body.onclick = (event) => {
      const cell = event.target instanceof HTMLTableCellElement ? event.target : null;
      cell?.parentElement?.querySelector("a")?.click();
    };
    const current = () => document.activeElement?.closest("tr")?.sectionRowIndex ?? 0;
    const move = (/** @type {number} */ distance) => this.focusRow(current() + distance);
    onKeys(
      this.body,
      listKeys(move, () => 20),
    );
    onKeys(this.filter, { ArrowDown: () => this.focusRow(0), Enter: () => this.focusRow(0) });
    this.draw();
  }

  /**
   * @param {keyof Row} key
   * @param {number} first The direction at first.
   */
  sort(key, first) {
    this.direction = key === this.key ? -this.direction : first;
    this.key = key;
    for (const [index, heading] of this.headings.entries()) {
      heading.ariaSort = this.columns[index].key !== key ? null : this.direction > 0 ? "ascending" : "descending";
    }
    this.draw();
  }

  /**
   * Empty cells come last in either direction.
   * @param {string | number | null} a
   * @param {string | number | null} b
   */
  compare(a, b) {
    if (a === null || a === "" || b === null || b === "")
      return Number(a === null || a === "") - Number(b === null || b === "");
    return this.direction * (typeof a === "number" ? a - Number(b) : collator.compare(a, String(b)));
  }

  draw() {
    const { key } = this;
    const words = this.filter.value.toLowerCase().split(/\s+/);
    const matches = this.entries.filter(({ number }) => words.every((word) => this.words[number].includes(word)));
    if (key) matches.sort((a, b) => this.compare(a.row[key], b.row[key]));
    const cells = (/** @type {Entry} */ entry) =>
      this.columns.map(({ key, isText }) =>
        html("td", { class: isText ? `text ${key}` : key }, cellContents(entry, key)),
      );
    refill(
      this.body,
      matches.slice(0, this.limit).map((entry) => html("tr", {}, cells(entry))),
    );
    this.body.querySelector("a")?.setAttribute("tabindex", "0");
    this.more.hidden = matches.length <= this.limit;

    const kernels = this.entries.filter(({ row }) => row.occupancy !== null).length;
    const others = this.entries.length - kernels;
    const all = counted(kernels, "kernel") + (others > 0 ? ` and ${counted(others, "other function")}` : "");
    const share = matches.length < this.entries.length ? `${matches.length.toLocaleString("en")} of ` : "";
    find("#count", HTMLElement).textContent = share + all;
  }

  /**
   * The table is one stop for the Tab key.
   * @param {number} index
   */
  focusRow(index) {
    const link = this.body.rows[within(index, this.body.rows.length)]?.querySelector("a");
    this.body.querySelector('[tabindex="0"]')?.setAttribute("tabindex", "-1");
    link?.setAttribute("tabindex", "0");
    link?.focus();
  }

  /** @param {number} number Of an entry. */
  focusEntry(number) {
    const row = this.body.querySelector(`a[href="#${number}"]`)?.closest("tr");
    if (row) this.focusRow(row.sectionRowIndex);
  }
}
