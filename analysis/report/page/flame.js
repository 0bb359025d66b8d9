// The section on call stacks: a flame graph that grows downwards, and the call sites.

const FLAME_ROW = 20, NARROWEST_FLAME = 0.001;

function flameTree(nodes) {
  const byId = new Map(nodes.map((node) => [node.id, Object.assign(node, { children: [] })]));
  for (const node of nodes) (node.caller = byId.get(node.parent))?.children.push(node);
  for (const node of nodes) node.children.sort((a, b) => a.function.localeCompare(b.function));
  return nodes[0];
}

// Functions of one source file or library share a hue.
const flameHue = ({ file }) => 5 + [...file ?? ""].reduce((hash, c) => (hash * 31 + c.charCodeAt(0)) % 997, 7) % 50;

function flameCard(nodes) {
  const root = flameTree(nodes), graph = block("div.flame");
  const weights = ["bytes", "calls", "time"].filter((key) => root[key]);
  let weight = weights[0], focus = root;
  let boxes = new Map(); // From a node to its box.

  const describe = (node, place) => showTooltip(place, block("code", node.function), node.file,
    `${format.bytes(node.bytes)}, ${counted(node.calls, "call")}` +
      (root.time ? `, ${format.nanoseconds(node.time)}` : ""),
    `${format.share(node[weight] / root[weight])} of the ${weight}`);

  // The graph is one stop for the Tab key, and the arrows move within it.
  function moveTo(node) {
    if (!boxes.has(node)) return;
    boxes.forEach((one, other) => Object.assign(one, { tabIndex: other === node ? 0 : -1 }));
    boxes.get(node).focus();
  }

  function zoom(node) {
    focus = node;
    draw();
    moveTo(node);
  }

  function press(event, node) {
    const drawn = (nodes) => nodes.filter((one) => boxes.has(one)), siblings = drawn(node.caller?.children ?? []);
    const actions = {
      ArrowUp: () => moveTo(node.caller),
      ArrowDown: () => moveTo(drawn(node.children)[0]),
      ArrowLeft: () => moveTo(siblings[siblings.indexOf(node) - 1]),
      ArrowRight: () => moveTo(siblings[siblings.indexOf(node) + 1]),
      Enter: () => zoom(node),
      " ": () => zoom(node),
      Escape: () => zoom(root),
    };
    if (!actions[event.key]) return;
    event.preventDefault();
    actions[event.key]();
  }

  const box = (node, depth, left, width) => [node, element("div", {
    role: "button",
    tabindex: node === focus ? 0 : -1,
    style: `top: ${depth * FLAME_ROW}px; left: ${100 * left}%; width: ${100 * width}%; --hue: ${flameHue(node)}`,
    onclick: () => zoom(node),
    onkeydown: (event) => press(event, node),
    onmousemove: (event) => describe(node, event),
    onfocus({ target }) {
      const { left: clientX, bottom: clientY } = target.getBoundingClientRect();
      describe(node, { clientX, clientY });
    },
    onblur: hideTooltip,
  }, node.function)];

  function draw() {
    const callers = [];
    for (let node = focus.caller; node; node = node.caller) callers.unshift(node);
    boxes = new Map(callers.map((node, depth) => box(node, depth, 0, 1)));
    let deepest = 0;
    (function place(node, depth, left) {
      const width = node[weight] / focus[weight];
      if (width < NARROWEST_FLAME) return;
      boxes.set(...box(node, depth, left, width));
      deepest = Math.max(deepest, depth);
      for (const child of node.children) {
        place(child, depth + 1, left);
        left += child[weight] / focus[weight];
      }
    })(focus, callers.length, 0);
    graph.replaceChildren(...boxes.values());
    graph.style.height = `${(deepest + 1) * FLAME_ROW}px`;
  }

  graph.onmouseleave = hideTooltip;
  draw();
  const control = choice(weights, (index) => {
    [weight, focus] = [weights[index], root];
    draw();
  });
  return card("Flame graph", control, graph, note("Callers are above what they call. Click a function to zoom, or use the arrow keys, " +
    "Enter and Escape." +
    (nodes.total > nodes.length ? " The narrowest are left out; stacks.folded has all." : "")));
}

function stacksSection({ tables: { flame, call_sites: sites } }) {
  for (const site of sites) site.place = site.source ? `${site.source}:${site.line}` : site.module;
  return [
    flame.length > 0 && flameCard(flame),
    tableCard("Call sites", sites.map((site) => ({ ...site, moved: site.bytes_read + site.bytes_written })), [
      column("function", "Function", "name"),
      column("place", "Where", "name"),
      column("calls", "Calls"),
      column("moved", "Moved", "bytes"),
      ...TRAFFIC_COLUMNS,
      column("total_ns", "Time", "nanoseconds"),
    ], { sortBy: "moved", total: sites.total, whole: "call_sites.csv" }),
  ];
}
