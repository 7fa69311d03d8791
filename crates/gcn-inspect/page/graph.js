// The control-flow graph.

import { attributeAt, counted, find, listKeys, onKeys, refill, svg, within } from "./dom.js";
import { layOut } from "./layout.js";
import { MOST_BARS } from "./listing.js";

/** @import { Place } from "./data.js" */
/** @import { Edge } from "./layout.js" */

const NODE = { width: 128, height: 38, gap: 12 };
const ROW_GAP = 34;
const LANE_WIDTH = 7;
const SIDE_MARGIN = 22;

/** What a loop adds to the gap above its first row, for its name, and to the one below its last. */
const LOOP_PADDING = { top: 16, bottom: 5 };

/** The most letters of a label that fit in a block. */
const LABEL_LETTERS = 15;

/** How many pixels above and below what is in sight have elements. */
const DRAWN_BEYOND = 1000;

export class Graph {
  frame = find("#graph", SVGSVGElement);
  panel = find("#graph-panel", HTMLElement);
  current = 0;
  drawn = { top: 0, bottom: -1 };

  /** @param {Place} place */
  constructor(place) {
    this.place = place;
    this.layout = layOut(place.code.blocks, place.code.loops);
    const { rows, spans, order, leftLanes, rightLanes } = this.layout;
    this.left = SIDE_MARGIN + leftLanes * LANE_WIDTH;
    this.inner = rows.reduce((most, row) => Math.max(most, row.length), 1) * (NODE.width + NODE.gap) + NODE.gap;
    this.width = this.left + this.inner + rightLanes * LANE_WIDTH + SIDE_MARGIN;

    // Going down the rows, each loop opens above its first and closes below its last.
    const opening = Map.groupBy(spans.keys(), (loop) => spans[loop].first);
    const closing = Map.groupBy(spans.keys(), (loop) => spans[loop].last);
    const extents = spans.map(() => ({ top: 0, bottom: 0 }));
    let y = 4;
    this.tops = rows.map((_, row) => {
      for (const loop of opening.get(row) ?? []) {
        extents[loop].top = y;
        y += LOOP_PADDING.top;
      }
      const top = y + ROW_GAP / 2;
      y += NODE.height + ROW_GAP;
      for (const loop of closing.get(row)?.reverse() ?? []) {
        extents[loop].bottom = y;
        y += LOOP_PADDING.bottom;
      }
      return top;
    });

    this.extents = extents;
    this.frame.setAttribute("width", String(this.width));
    this.frame.setAttribute("height", String(y + 4));
    this.panel.onscroll = () => this.draw();
    new ResizeObserver(() => {
      this.panel.scrollLeft = this.left + this.inner / 2 - this.panel.clientWidth / 2;
      this.draw();
    }).observe(this.panel);

    const visit = (/** @type {number} */ block) => place.go(place.code.blocks[block].start);
    this.frame.onclick = (event) => {
      const block = attributeAt(event, "data-block");
      if (block !== null) visit(Number(block));
    };
    const move = (/** @type {number} */ by) => visit(order[within(order.indexOf(this.current) + by, order.length)]);
    onKeys(this.frame, { ...listKeys(move, () => 8), Enter: () => find("#listing", HTMLElement).focus() });
    place.onMove.push(() => this.follow());
  }

  /**
   * The middle of its top edge.
   * @param {number} block
   */
  position(block) {
    const row = this.layout.rows[this.layout.rowOf[block]];
    const shift = (row.indexOf(block) - (row.length - 1) / 2) * (NODE.width + NODE.gap);
    return { x: this.left + this.inner / 2 + shift, y: this.tops[this.layout.rowOf[block]], shift };
  }

  /** @param {number} block */
  node(block) {
    const { place } = this;
    const { start, end } = place.code.blocks[block];
    const peak = place.code.totals.slice(start, end).reduce((a, b) => Math.max(a, b), 0);
    const { x, y } = this.position(block);
    const name = place.blockName(block);
    const attributes = {
      id: `block-${block}`,
      class: place.isOver(peak) ? "block over" : "block",
      role: "option",
      "aria-selected": String(block === this.current),
      "data-block": block,
      transform: `translate(${x - NODE.width / 2} ${y})`,
    };
    const bar = ((NODE.width - 8) * peak) / Math.max(1, place.peak);
    return svg("g", attributes, [
      svg("title", {}, [`${name}: ${counted(end - start, "instruction")}, at most ${peak} live`]),
      svg("rect", { class: "box", width: NODE.width, height: NODE.height, rx: 5 }),
      svg("rect", { class: "heat", x: 4, y: NODE.height - 5, width: bar, height: 2 }),
      svg("text", { class: "name", x: 7, y: 14 }, [
        name.length > LABEL_LETTERS ? `${name.slice(0, LABEL_LETTERS - 1)}…` : name,
      ]),
      svg("text", { class: "size", x: 7, y: 28 }, [`${end - start} instr.`]),
      svg("text", { class: "size end", x: NODE.width - 7, y: 28 }, [`${peak} live`]),
    ]);
  }

  /** @param {Edge} edge */
  edge({ from, to, kind, side, lane }) {
    const [start, end] = [this.position(from), this.position(to)];
    const port = (side * NODE.width) / 4;
    const [x1, y1, x2, y2] = [start.x + port, start.y + NODE.height, end.x + port, end.y];
    // The blocks of one row use different heights in the gaps, so that their edges stay apart.
    const [below, above] = [y1 + (start.shift * side < 0 ? 12 : 7), y2 - (end.shift * side < 0 ? 15 : 11)];
    const x = side < 0 ? this.left - lane * LANE_WIDTH : this.left + this.inner + lane * LANE_WIDTH;
    const way =
      side === 0 ? `C${x1} ${y1 + 20} ${x2} ${y2 - 26} ${x2} ${y2 - 6}` : `V${below}H${x}V${above}H${x2}V${y2 - 6}`;
    return svg("g", { class: `edge ${kind}${side < 0 ? " back" : ""}` }, [
      svg("path", { class: "way", d: `M${x1} ${y1}${way}` }),
      svg("path", { class: "head", d: `M${x2} ${y2}l-4 -7h8z` }),
    ]);
  }

  /** @param {number} loop */
  loop(loop) {
    const [{ header, depth, total }, { top, bottom }] = [this.place.code.loops[loop], this.extents[loop]];
    const inset = 4 * Math.min(depth, MOST_BARS);
    return svg("g", { class: "loop" }, [
      svg("title", {}, [`A loop of ${counted(total, "instruction")}`]),
      svg("rect", { x: inset, y: top, width: this.width - 2 * inset, height: bottom - top, rx: 6 }),
      svg("text", { x: this.left + 8, y: top + 13 }, [`↻ ${this.place.blockName(header).slice(0, 8)}`]),
    ]);
  }

  /** Makes elements for what is in sight or near it, unless that has them. */
  draw() {
    const { scrollTop, clientHeight } = this.panel;
    if (scrollTop >= this.drawn.top && scrollTop + clientHeight <= this.drawn.bottom) return;
    const [top, bottom] = [scrollTop - DRAWN_BEYOND, scrollTop + clientHeight + DRAWN_BEYOND];
    this.drawn = { top, bottom };
    /** @type {(a: number, b: number) => boolean} */
    const isNear = (a, b) => Math.max(a, b) + NODE.height + ROW_GAP >= top && Math.min(a, b) - ROW_GAP <= bottom;
    const { edges, order, rowOf } = this.layout;
    const y = (/** @type {number} */ block) => this.tops[rowOf[block]];
    refill(this.frame, [
      ...this.extents.flatMap((it, loop) => (isNear(it.top, it.bottom) ? [this.loop(loop)] : [])),
      ...edges.filter(({ from, to }) => isNear(y(from), y(to))).map((edge) => this.edge(edge)),
      ...order.filter((block) => isNear(y(block), y(block))).map((block) => this.node(block)),
    ]);
  }

  follow() {
    const { panel } = this;
    this.frame.getElementById(`block-${this.current}`)?.setAttribute("aria-selected", "false");
    this.current = this.place.blockOf[this.place.at];
    const { y } = this.position(this.current);
    if (y < panel.scrollTop || y + NODE.height > panel.scrollTop + panel.clientHeight) {
      panel.scrollTop = y - panel.clientHeight / 2;
    }
    this.draw();
    this.frame.getElementById(`block-${this.current}`)?.setAttribute("aria-selected", "true");
    this.frame.setAttribute("aria-activedescendant", `block-${this.current}`);
  }
}
