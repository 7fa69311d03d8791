// Registers as numbers, as text and as elements to click on.

import { html, span } from "./dom.js";

/** @import { Name, Runs } from "./data.js" */

/** The VGPRs are numbered from 0, the AGPRs from this, and the SGPRs from twice this. */
export const FILE_SIZE = 1024;
export const FILE_LETTERS = "vas";

/** An operand, with the comment that gives its real number where there are VGPR banks. */
const OPERAND = /(?<![\w.$])([vas](?:\d+|\[\d+:\d+\]))(?:\.[lh])?(?![\w$])(?: \/\*(v[\d[:\]]+)\*\/)?/g;

/**
 * @param {string} text Such as `v5` or `s[4:7]`.
 * @returns {Runs} Empty if it names no registers.
 */
export function parseRegisters(text) {
  const match = /^([vas])(?:(\d+)|\[(\d+)(?::(\d+))?\])$/.exec(text.trim().toLowerCase());
  if (!match) return [];
  const first = Number(match[2] ?? match[3]);
  const last = Number(match[4] ?? first);
  const base = FILE_LETTERS.indexOf(match[1]) * FILE_SIZE;
  return first <= last && last < FILE_SIZE ? [base + first, base + last + 1] : [];
}

/** @param {Runs} run */
export function registerName([start, end]) {
  const letter = FILE_LETTERS[Math.floor(start / FILE_SIZE)];
  const first = start % FILE_SIZE;
  return end - start === 1 ? `${letter}${first}` : `${letter}[${first}:${first + end - start - 1}]`;
}

/**
 * @param {Runs} runs
 * @returns {Runs[]}
 */
export function eachRun(runs) {
  return Array.from({ length: runs.length / 2 }, (_, index) => runs.slice(2 * index, 2 * index + 2));
}

/**
 * @param {Runs} runs
 * @param {Runs} run One, or none.
 */
export function overlaps(runs, run) {
  for (let index = 0; index < runs.length; index += 2) {
    if (runs[index] < run[1] && run[0] < runs[index + 1]) return true;
  }
  return false;
}

/**
 * How many VGPRs, AGPRs and SGPRs there are.
 * @param {Runs} runs
 */
export function countRegisters(runs) {
  const counts = [0, 0, 0];
  for (let index = 0; index < runs.length; index += 2) {
    counts[Math.floor(runs[index] / FILE_SIZE)] += runs[index + 1] - runs[index];
  }
  return counts;
}

/**
 * @param {string} text
 * @param {Runs} run
 * @param {Runs} marked
 */
export function registerElement(text, run, marked) {
  const name = registerName(run);
  const classes = `register ${name[0]}${overlaps(run, marked) ? " marked" : ""}`;
  return html("span", { class: classes, "data-register": name }, [text]);
}

/**
 * The names within a run, to stand behind it.
 * @param {Runs} run
 * @param {Name[]} names
 */
export function nameElements(run, names = []) {
  const whole = names.filter((it) => String(it.run) === String(run));
  const parts = whole.length > 0 ? whole : names.filter((it) => run[0] <= it.run[0] && it.run[1] <= run[1]);
  // A name that covers only a part of the run says which.
  const texts = parts.map((it) => (whole.length > 0 ? `=${it.name}` : `(${registerName(it.run)}=${it.name})`));
  return texts.map((text) => span("alias", text));
}

/**
 * The runs, cut where a name starts or ends.
 * @param {Runs} runs
 * @param {Name[]} names
 * @returns {Runs[]}
 */
export function eachNamedRun(runs, names = []) {
  const cuts = names.flatMap((it) => it.run);
  return eachRun(runs).flatMap(([start, end]) => {
    const ends = [...new Set([start, ...cuts.filter((cut) => start < cut && cut < end), end])];
    return ends.slice(1).map((next, index) => [ends[index], next]);
  });
}

/**
 * The registers in an instruction's text.
 * @param {string} text
 */
export function operandsIn(text) {
  const found = [...text.matchAll(OPERAND)];
  const operands = found.map((it) => ({ start: it.index, text: it[0], run: parseRegisters(it[2] ?? it[1]) }));
  return operands.filter((operand) => operand.run.length > 0);
}
