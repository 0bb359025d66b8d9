// Looks for the needles in a trace with more files than the page has room for.

const listedUnder = (heading, root) =>
  rowNames(all(".short", root).find((one) => one.querySelector("th").textContent === heading).parentNode);

async function useFiles(files) {
  say("files are cut", files.textContent.includes("This page holds"));
  for (const [name, heading] of [["opens", "Opens"], ["time", "Time"]]) {
    await activate(buttonNamed(heading, files));
    say(`most ${name}`, rowNames(files)[0]);
  }
  const headers = search(files, "*.h");
  say("by pattern", headers.length && headers.every((name) => name.endsWith(".h")) ? "only .h files" : headers);
  say("by type", search(files, "file").length);
  await activate(all(".findings .link").find((link) => link.textContent.startsWith("/")));
  say("finding leads to", `${document.activeElement.textContent}, ${document.activeElement.ariaExpanded === "true" ? "open" : "shut"}`);
  say("its users", `${listedUnder("Used by", files)[0]}.`);
}

async function useProcesses(tree) {
  await activate(buttonNamed("Read", tree));
  const place = rowNames(tree).indexOf("giant");
  say("largest process", place >= 0 && place <= 3 ? "giant, in view" : rowNames(tree).slice(0, 5));
  await activate(buttonNamed("giant", tree));
  say("its files", all(".details .link", tree).map((link) => link.textContent));
  say("its failures", listedUnder("Failed on", tree).at(-1));
  await activate(tree.querySelector(".details .link"));
  const points = chartIn(document.activeElement.closest("tr").nextSibling).data.datasets[0].data;
  say("offsets", points.slice(0, 4).map(({ y }) => Math.round(y / 65536)).join(" "));
}

async function visit() {
  await useFiles(cardTitled("Files"));
  await useProcesses(cardTitled("Process tree"));
}
