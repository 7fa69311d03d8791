// Where the blocks and edges of a control-flow graph go.
//
// The layout crates that were tried (dagre, layout-rs, rust-sugiyama) take time that grows with the square of the
// blocks or worse, and would spend it on every function of a library. This takes one sort, for the chosen function.
// GPU code runs both sides of most branches in turn, so its graphs are narrow: blocks go down the page, each loop in
// rows of its own, and edges that skip rows run in lanes at the sides.

/** @import { Block, Loop } from "./data.js" */

/** @typedef {"taken" | "fall" | "call"} EdgeKind */
/** @typedef {{from: number, to: number, kind: EdgeKind, side: number, lane: number}} Edge Side -1 leads back, 0 to the next row, and 1 further. */

const MOST_SIDE_BY_SIDE = 2;

/** Further edges share the outermost. */
const MOST_LANES = 12;

/** @param {Block} block */
function successors({ taken, fallThrough, calls }) {
  /** @type {[number | null, EdgeKind][]} */
  const all = [
    [taken, "taken"],
    [fallThrough, "fall"],
  ];
  for (const callee of new Set(calls)) all.push([callee, "call"]);
  return all.flatMap(([to, kind]) => (to === null ? [] : [{ to, kind }]));
}

/**
 * Each block before those that it leads to, but for the ways back in loops. Subroutines come after.
 * @param {Block[]} blocks
 */
function reversePostorder(blocks) {
  const seen = new Set();
  /** @param {number} block */
  const enter = (block) => {
    seen.add(block);
    return { block, due: [blocks[block].fallThrough, blocks[block].taken].filter((to) => to !== null) };
  };
  return blocks.flatMap((_, root) => {
    const order = [];
    const path = seen.has(root) ? [] : [enter(root)];
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const next = top.due.pop();
      if (next === undefined) {
        order.push(top.block);
        path.pop();
      } else if (!seen.has(next)) {
        path.push(enter(next));
      }
    }
    return order.reverse();
  });
}

/**
 * That order, with the blocks of each loop drawn together at its first.
 * @param {Block[]} blocks
 * @param {Loop[]} loops
 */
function loopsTogether(blocks, loops) {
  /** @typedef {number | Group[]} Group */
  /** @type {Group[]} */
  const outside = [];
  /** @type {Group[][]} */
  const groups = loops.map(() => []);
  for (const block of reversePostorder(blocks)) {
    /** @type {Group} */
    let member = block;
    let { loop } = blocks[block];
    for (; loop !== null && groups[loop].length === 0; loop = loops[loop].parent) {
      groups[loop].push(member);
      member = groups[loop];
    }
    (loop === null ? outside : groups[loop]).push(member);
  }
  const order = [];
  const due = outside.reverse();
  for (let member = due.pop(); member !== undefined; member = due.pop()) {
    if (typeof member === "number") order.push(member);
    else for (const inner of member.reverse()) due.push(inner);
  }
  return order;
}

/**
 * Gives the edges of one side their lanes, and returns how many there are. Edges to one block share a lane.
 * @param {Edge[]} edges
 * @param {number[]} rowOf
 */
function assignLanes(edges, rowOf) {
  // A lane is taken from one gap between rows to another. A gap has the number of the row above it.
  const bundles = [...Map.groupBy(edges, (edge) => edge.to)].map(([to, members]) => {
    const gaps = [rowOf[to] - 1, ...members.map((edge) => rowOf[edge.from])];
    return { members, top: gaps.reduce((a, b) => Math.min(a, b)), bottom: gaps.reduce((a, b) => Math.max(a, b)) };
  });
  /** @type {number[]} */
  const takenUntil = [];
  for (const { members, top, bottom } of bundles.sort((a, b) => a.bottom - b.bottom || b.top - a.top)) {
    const free = takenUntil.findIndex((gap) => gap < top);
    const lane = free < 0 ? Math.min(takenUntil.length, MOST_LANES - 1) : free;
    takenUntil[lane] = bottom;
    for (const edge of members) edge.lane = lane;
  }
  return takenUntil.length;
}

/**
 * @param {Block[]} blocks
 * @param {Loop[]} loops
 */
export function layOut(blocks, loops) {
  /** @type {number[][]} */
  const rows = [];
  const rowOf = blocks.map(() => 0);
  /** By block, the last row so far that has an edge to it. */
  const reachedFrom = blocks.map(() => -1);
  const order = loopsTogether(blocks, loops);
  for (const block of order) {
    const row = rows.at(-1) ?? [];
    const isSibling = row.length > 0 && blocks[row[0]].loop === blocks[block].loop;
    const follows = reachedFrom[block] < 0 || reachedFrom[block] === rows.length - 1;
    if (isSibling && !follows && row.length < MOST_SIDE_BY_SIDE) row.push(block);
    else rows.push([block]);
    rowOf[block] = rows.length - 1;
    for (const { to } of successors(blocks[block])) reachedFrom[to] = rows.length - 1;
  }

  const spans = loops.map(() => ({ first: Infinity, last: 0 }));
  /** @type {(loop: number | null, first: number, last: number) => void} */
  const stretch = (loop, first, last) => {
    if (loop !== null)
      spans[loop] = { first: Math.min(spans[loop].first, first), last: Math.max(spans[loop].last, last) };
  };
  for (const [block, { loop }] of blocks.entries()) stretch(loop, rowOf[block], rowOf[block]);
  for (let loop = loops.length - 1; loop >= 0; loop--) stretch(loops[loop].parent, spans[loop].first, spans[loop].last);

  const edges = blocks.flatMap((block, from) =>
    successors(block).map(({ to, kind }) => ({
      from,
      to,
      kind,
      side: Math.sign(rowOf[to] - rowOf[from] - 1),
      lane: 0,
    })),
  );
  const lanes = (/** @type {number} */ side) =>
    assignLanes(
      edges.filter((edge) => edge.side === side),
      rowOf,
    );
  return { order, rows, rowOf, spans, edges, leftLanes: lanes(-1), rightLanes: lanes(1) };
}
