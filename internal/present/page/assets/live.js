// Keeps a page up to date. It fetches the page again and changes only the nodes that differ, so the
// scroll position, a selection and open details stay as they are.

const idlePauseMs = 2000;
/** How late an update may be before the reader is told. A stalled coordinator closes no connection. */
const lateMs = 3000;

/** What the reader is told, by the status of a failed update. */
const troubles = new Map([
  [401, "Signed out: reload to sign in again"],
  [404, "This study has been deleted"],
]);
const unreachable = "The coordinator does not answer: this is the last known state";

/**
 * @param {Element} shown
 * @param {Element} wanted
 */
function patchAttributes(shown, wanted) {
  for (const name of new Set([...shown.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    if (name === "open" || value === shown.getAttribute(name)) {
      continue;
    }
    if (value === null) {
      shown.removeAttribute(name);
    } else {
      shown.setAttribute(name, value);
    }
  }
}

/**
 * Nodes of one key can be patched into each other.
 * @param {Node} node
 */
function keyOf(node) {
  return node instanceof Element ? `${node.nodeName}#${node.id}` : node.nodeName;
}

/**
 * @param {Node} shown
 * @param {Node} wanted
 */
function patchChildren(shown, wanted) {
  const spare = [...shown.childNodes];
  for (const child of [...wanted.childNodes]) {
    const key = keyOf(child);
    // Only an element is worth a search: a space between two tags would match any later one.
    const reach = child instanceof Element ? spare : spare.slice(0, 1);
    const place = reach.findIndex((node) => keyOf(node) === key);
    const match = spare[place];
    if (match === undefined) {
      shown.insertBefore(child, spare[0] ?? null);
      continue;
    }
    spare.splice(0, place + 1).slice(0, -1).forEach((node) => node.remove());
    patch(match, child);
  }
  spare.forEach((node) => node.remove());
}

/**
 * @param {Node} shown
 * @param {Node} wanted
 */
function patch(shown, wanted) {
  if (shown.isEqualNode(wanted)) {
    return;
  }
  if (shown instanceof Element && wanted instanceof Element) {
    patchAttributes(shown, wanted);
    patchChildren(shown, wanted);
  } else {
    shown.nodeValue = wanted.nodeValue;
  }
}

/**
 * A running study's page has the coordinator hold each request for a moment. One is thus under way
 * when a run ends, and brings the final state before the coordinator exits.
 * @param {string | undefined} waitSeconds
 * @returns {Promise<{html: string} | {trouble: string}>}
 */
async function fetchUpdate(waitSeconds) {
  if (waitSeconds === undefined) {
    await new Promise((resolve) => setTimeout(resolve, idlePauseMs));
  }
  try {
    const response = await fetch(location.href, { headers: { Prefer: `wait=${waitSeconds ?? 0}` } });
    return response.ok ? { html: await response.text() } : { trouble: troubles.get(response.status) ?? unreachable };
  } catch {
    return { trouble: unreachable };
  }
}

/**
 * @param {HTMLElement} connection
 * @param {string} trouble Empty where there is none.
 */
function showTrouble(connection, trouble) {
  connection.textContent = trouble;
  document.body.classList.toggle("offline", trouble === unreachable);
}

/**
 * @param {HTMLElement} main
 * @param {string} html
 */
function showPage(main, html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  const focused = document.activeElement?.id ?? "";
  document.title = page.title;
  patch(main, page.querySelector("main") ?? main);
  // A row that has moved is a new element.
  document.getElementById(focused)?.focus({ preventScroll: true });
}

/**
 * @param {HTMLElement} main
 * @param {HTMLElement} connection
 */
async function follow(main, connection) {
  let next = fetchUpdate(main.dataset.wait);
  for (;;) {
    const dueMs = main.dataset.wait === undefined ? idlePauseMs : 1000 * Number(main.dataset.wait);
    const late = setTimeout(() => showTrouble(connection, unreachable), dueMs + lateMs);
    const update = await next;
    clearTimeout(late);
    next = fetchUpdate("html" in update ? main.dataset.wait : undefined);
    showTrouble(connection, "trouble" in update ? update.trouble : "");
    if ("html" in update) {
      showPage(main, update.html);
    }
  }
}

const main = document.querySelector("main");
const connection = document.getElementById("connection");
if (main && connection) {
  await follow(main, connection);
}
