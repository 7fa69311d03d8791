// The plot of live registers along the code.

import { counted, find, listKeys, onKeys, refill, span, svg, within } from "./dom.js";
import { MOST_BARS } from "./listing.js";
import { countRegisters, overlaps, registerName } from "./registers.js";

/** @import { Place } from "./data.js" */

const MARGIN = { left: 36, right: 104, top: 8, bottom: 30 };

/** The least distance between the labels of two occupancy steps. */
const LABEL_HEIGHT = 13;

export class Plot {
  frame = find("#plot", SVGSVGElement);
  cursor = svg("line", { class: "cursor" });
  pointer = svg("line", { class: "pointer" });
  readout = span("readout");
  width = 1;
  height = 1;

  /** @param {Place} place */
  constructor(place) {
    this.place = place;
    const counts = place.code.live.map(countRegisters);
    this.agprs = counts.map((it) => it[1]);
    this.sgprs = counts.map((it) => it[2]);
    this.hasAgprs = this.agprs.some((count) => count > 0);
    // On gfx908 the two have a file each.
    const isShared = counts.every(([vgprs, agprs], at) => place.code.totals[at] === vgprs + agprs);
    this.title = `Live VGPRs${!this.hasAgprs ? "" : isShared ? " with AGPRs" : " or AGPRs, whichever are more"}`;
    // The step above the peak says how much room is left.
    const above = place.code.steps.find((step) => step.vgprs >= place.peak)?.vgprs ?? 0;
    this.ceiling = this.sgprs.reduce((a, b) => Math.max(a, b), Math.max(1, place.peak, above));

    this.frame.ariaValueMax = String(place.length);
    this.frame.onpointerdown = (event) => {
      this.frame.setPointerCapture(event.pointerId);
      place.go(this.instructionAt(event));
    };
    this.frame.onpointermove = (event) => {
      if (this.frame.hasPointerCapture(event.pointerId)) place.go(this.instructionAt(event));
      this.point(this.pointer, this.instructionAt(event));
    };
    this.frame.onpointerleave = () => this.point(this.pointer, place.at);
    const move = (/** @type {number} */ distance) => place.go(place.at + distance);
    const stride = (/** @type {number} */ share) => Math.ceil(place.length * share);
    onKeys(this.frame, {
      ...listKeys(move, () => stride(0.1)),
      ArrowLeft: () => move(-stride(0.01)),
      ArrowRight: () => move(stride(0.01)),
      Enter: () => find("#listing", HTMLElement).focus(),
    });
    new ResizeObserver(() => this.draw()).observe(this.frame);
    place.onMove.push(() => this.follow());
    place.onMark.push(() => this.draw());
  }

  /** @param {number} at */
  x(at) {
    return MARGIN.left + (at / this.place.length) * this.width;
  }

  /** @param {number} count */
  y(count) {
    return MARGIN.top + (1 - count / this.ceiling) * this.height;
  }

  /**
   * Where a pixel has several instructions, the one whose pressure it shows.
   * @param {PointerEvent} event
   */
  instructionAt(event) {
    const { length, code } = this.place;
    const pixel = Math.floor(event.clientX - this.frame.getBoundingClientRect().left - MARGIN.left);
    const [first, end] = [pixel, pixel + 1].map((it) => within(Math.floor((it / this.width) * length), length));
    let best = first;
    for (let at = first; at < end; at++) best = code.totals[at] > code.totals[best] ? at : best;
    return best;
  }

  /**
   * The highest value in each column, which is an instruction or a pixel, whichever is wider.
   * @param {(at: number) => number} valueAt
   */
  columns(valueAt) {
    const { length } = this.place;
    const count = Math.min(length, this.width);
    return Array.from({ length: count }, (_, index) => {
      const [start, end] = [index, index + 1].map((it) => Math.floor((it * length) / count));
      let value = 0;
      for (let at = start; at < end; at++) value = Math.max(value, valueAt(at));
      return { left: this.x(start), right: this.x(end), value };
    });
  }

  /**
   * A line in steps, which starts and ends at the height of `floor`.
   * @param {number[]} values
   * @param {string} name
   */
  curve(values, name, floor = 0) {
    const columns = this.columns((at) => Math.max(floor, values[at]));
    const steps = columns.map(({ right, value }) => `V${this.y(value).toFixed(1)}H${right.toFixed(1)}`);
    return svg("path", { class: name, d: `M${MARGIN.left} ${this.y(floor)}${steps.join("")}V${this.y(floor)}` });
  }

  /**
   * A bar below the plot, wherever a test holds.
   * @param {(at: number) => boolean} test
   * @param {string} name
   * @param {number} offset
   * @param {number} thickness
   */
  band(test, name, offset, thickness) {
    const columns = this.columns((at) => Number(test(at))).filter((column) => column.value);
    const boxes = columns.map(({ left, right }) => `M${left} ${this.y(0) + offset}H${right}v${thickness}H${left}z`);
    return svg("path", { class: name, d: boxes.join("") });
  }

  /**
   * @param {string} text
   * @param {number} y
   * @param {string} name
   */
  label(text, y, name) {
    const x = name === "axis" ? MARGIN.left - 6 : MARGIN.left + this.width + 8;
    return svg("text", { class: name, x, y: y + 4 }, [text]);
  }

  /** The step that one more wave needs is always labelled, and the others where there is room. */
  steps() {
    const { steps, room } = this.place.code;
    const shown = steps.filter((step) => step.vgprs <= this.ceiling).reverse();
    const taken = room === null ? [] : [this.y(room)];
    return shown.flatMap(({ vgprs, waves }) => {
      const [y, name] = [this.y(vgprs), vgprs === room ? "step next" : "step"];
      const line = svg("line", { class: name, x1: MARGIN.left, x2: MARGIN.left + this.width + 4, y1: y, y2: y });
      if (vgprs !== room && taken.some((other) => Math.abs(other - y) < LABEL_HEIGHT)) return [line];
      taken.push(y);
      return [line, this.label(`≤${vgprs}: ${counted(waves, "wave")}`, y, name)];
    });
  }

  draw() {
    if (!this.frame.isConnected) return;
    const { place } = this;
    const { code, marked, peak } = place;
    const box = this.frame.getBoundingClientRect();
    this.width = Math.max(1, Math.floor(box.width) - MARGIN.left - MARGIN.right);
    this.height = box.height - MARGIN.top - MARGIN.bottom;
    const inLoops = Array.from({ length: MOST_BARS }, (_, depth) =>
      this.band((at) => place.depth(at) > depth, "loop", 3, 4 + 2 * depth),
    );
    const touches = (/** @type {number[][]} */ all) => (/** @type {number} */ at) => overlaps(all[at], marked);
    refill(this.frame, [
      this.curve(code.totals, "vector"),
      ...(place.isOver(peak) ? [this.curve(code.totals, "excess", code.room ?? 0)] : []),
      ...(this.hasAgprs ? [this.curve(this.agprs, "accumulators")] : []),
      this.curve(this.sgprs, "scalars"),
      ...this.steps(),
      this.label(String(peak), this.y(peak), "axis"),
      ...(this.y(0) - this.y(peak) >= LABEL_HEIGHT ? [this.label("0", this.y(0), "axis")] : []),
      ...(code.loops.length > 0 ? [...inLoops, this.label("loops", this.y(0) + 7, "caption")] : []),
      this.band(touches(code.live), "live", 18, 6),
      this.band(touches(code.reads), "read", 21, 6),
      this.band(touches(code.writes), "write", 15, 6),
      ...(marked.length > 0 ? [this.label(registerName(marked), this.y(0) + 21, "caption")] : []),
      this.pointer,
      this.cursor,
    ]);
    refill(find("#legend", HTMLElement), [
      span("key vector", this.title),
      ...(this.hasAgprs ? [span("key accumulators", "AGPRs")] : []),
      span("key scalars", "SGPRs"),
      ...(place.isOver(peak) ? [span("key excess", "Too many for one more wave")] : []),
      this.readout,
    ]);
    this.follow();
  }

  follow() {
    const { at } = this.place;
    this.point(this.pointer, at);
    this.point(this.cursor, at);
    this.frame.ariaValueNow = String(at + 1);
    this.frame.ariaValueText = this.readout.textContent;
  }

  /**
   * @param {SVGLineElement} line
   * @param {number} at
   */
  point(line, at) {
    const x = this.x(at + 0.5);
    const ends = { x1: x, x2: x, y1: 0, y2: this.y(0) + MARGIN.bottom };
    for (const [name, value] of Object.entries(ends)) line.setAttribute(name, String(value));
    const [vgprs, agprs, sgprs] = countRegisters(this.place.code.live[at]);
    const counts = [counted(vgprs, "VGPR"), ...(this.hasAgprs ? [counted(agprs, "AGPR")] : []), counted(sgprs, "SGPR")];
    this.readout.textContent = `0x${this.place.address(at)}: ${counts.join(", ")}`;
  }
}
