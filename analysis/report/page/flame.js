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

  const box = (node, depth, left, width) => element("div", {
    style: `top: ${depth * FLAME_ROW}px; left: ${100 * left}%; width: ${100 * width}%; --hue: ${flameHue(node)}`,
    onclick: () => draw(focus = node),
    onmousemove: (event) => showTooltip(event, block("code", node.function), node.file,
      `${format.bytes(node.bytes)}, ${counted(node.calls, "call")}` +
        (root.time ? `, ${format.nanoseconds(node.time)}` : ""),
      `${format.share(node[weight] / root[weight])} of the ${weight}`),
  }, node.function);

  function draw() {
    const callers = [];
    for (let node = focus.caller; node; node = node.caller) callers.unshift(node);
    const boxes = callers.map((node, depth) => box(node, depth, 0, 1));
    let deepest = 0;
    (function place(node, depth, left) {
      const width = node[weight] / focus[weight];
      if (width < NARROWEST_FLAME) return;
      boxes.push(box(node, depth, left, width));
      deepest = Math.max(deepest, depth);
      for (const child of node.children) {
        place(child, depth + 1, left);
        left += child[weight] / focus[weight];
      }
    })(focus, callers.length, 0);
    graph.replaceChildren(...boxes);
    graph.style.height = `${(deepest + 1) * FLAME_ROW}px`;
  }

  graph.onmouseleave = hideTooltip;
  draw();
  const control = choice(weights, (index) => {
    [weight, focus] = [weights[index], root];
    draw();
  });
  return card("Flame graph", control, graph, note("Callers are above what they call. Click a function to zoom." +
    (nodes.total > nodes.length ? " The narrowest are left out; stacks.folded has all." : "")));
}

function stacksSection({ tables: { flame, call_sites: sites } }) {
  for (const site of sites) site.place = site.source ? `${site.source}:${site.line}` : site.module;
  return [
    flame.length > 0 && flameCard(flame),
    tableCard("Call sites", addMoved(sites), [
      column("function", "Function", "name"),
      column("place", "Where", "name"),
      column("calls", "Calls"),
      column("moved", "Moved", "bytes"),
      ...TRAFFIC_COLUMNS,
      column("total_ns", "Time", "nanoseconds"),
    ], { sortBy: "moved", total: sites.total, whole: "call_sites.csv" }),
  ];
}
