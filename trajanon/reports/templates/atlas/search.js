// Finding a place or a street by a part of its name, whatever its case and accents.

const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function namesToFind() {
  const viewOf = (place) => [state.view, ...views.map((view) => view.name)]
    .find((name) => (place.isCell ? ["places", "links", "routes", "od", "districts"] : ["od", "districts"]).includes(name));
  const isKnown = (place) => viewOf(place) && (place.isCell || (hasMap && outlines.corners(place.at).length));
  return [
    ...views.flatMap((view) => (view.searchable ? view.searchable() : [])).map(([name, link]) => ({ name, kind: "street", link: () => link })),
    ...places.filter(isKnown).map((place) => ({ name: place.name, kind: place.isCell ? "place" : "area", link: () => visit(viewOf(place), { place: place.id }) })),
  ];
}

/** With the whole name of a district that it holds in short. */
const inFull = (name) => [name, ...(data.backdrop?.inFull ?? []).flatMap(([brief, whole]) => (name.includes(brief) ? [whole] : []))].join(" ");

function search() {
  const parts = folded($("search").value).split(/\s+/).filter(Boolean);
  $("matches").hidden = !parts.length;
  if (!parts.length) return fill($("matches"));
  const rank = (item) => 2 * !folded(item.name).startsWith(parts[0]) + (item.kind === "area");
  const items = namesToFind().filter((item) => parts.every((part) => folded(inFull(item.name)).includes(part)))
    .sort((a, b) => rank(a) - rank(b) || a.name.length - b.name.length);
  openRows.delete("found");
  fill($("matches"), !items.length ? note(say("search.none")) : list({
    id: "found", title: say("search.found"), items, link: (item) => item.link(), rows: 6,
    columns: [column("name", (item) => item.name), column("kind", (item) => say(`search.${item.kind}`))],
  }));
}

function closeSearch() {
  $("search").value = "";
  search();
}

$("search").oninput = $("search").onfocus = $("search").onclick = search;
for (const kind of ["pointerdown", "focusin"]) {
  addEventListener(kind, ({ target }) => { if (!$("finder").contains(target)) $("matches").hidden = true; });
}
$("matches").onclick = (event) => event.target.closest("a") && setTimeout(closeSearch);
$("finder").onkeydown = (event) => {
  const first = $("matches").querySelector("a");
  if (event.key === "Escape") {
    closeSearch();
    $("search").focus();
  } else if (event.target === $("search") && event.key === "Enter") first?.click();
  else if (event.target === $("search") && event.key === "ArrowDown") first?.focus();
};
