// Making and finding elements. Text only ever becomes a text node or an attribute's value.

/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  for (const child of children) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function html(tag, attributes = {}, children = []) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function svg(tag, attributes = {}, children = []) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {string} classes
 * @param {string | number} text
 */
export function span(classes, text = "") {
  return html("span", { class: classes }, [String(text)]);
}

/**
 * @param {Element} element
 * @param {(Node | string)[]} children Any number of them.
 */
export function refill(element, children) {
  element.replaceChildren();
  filled(element, {}, children);
}

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 */
export function find(selector, type) {
  const element = document.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`the page lacks ${selector}`);
  return element;
}

/**
 * The attribute of the event's target, or of the nearest element around it that has one.
 * @param {Event} event
 * @param {string} name
 */
export function attributeAt(event, name) {
  return (event.target instanceof Element && event.target.closest(`[${name}]`)?.getAttribute(name)) || null;
}

/**
 * Runs the action that has the name of a key that is pressed without Ctrl, Alt or Meta.
 * @param {GlobalEventHandlers} element
 * @param {Record<string, (event: KeyboardEvent) => unknown>} actions
 */
export function onKeys(element, actions) {
  element.onkeydown = (event) => {
    const isTyped = event.target instanceof HTMLInputElement && event.key.length === 1;
    if (isTyped || event.ctrlKey || event.altKey || event.metaKey || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key](event);
  };
}

/**
 * The keys that move through a list.
 * @param {(distance: number) => unknown} move
 * @param {() => number} page
 */
export function listKeys(move, page) {
  return {
    ArrowUp: () => move(-1),
    ArrowDown: () => move(1),
    PageUp: () => move(-page()),
    PageDown: () => move(page()),
    Home: () => move(-Infinity),
    End: () => move(Infinity),
  };
}

/**
 * The position in a list of this length that is nearest to `index`.
 * @param {number} index
 * @param {number} length
 */
export function within(index, length) {
  return Math.max(0, Math.min(length - 1, index));
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
