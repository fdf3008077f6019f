// The controls, and drawing everything anew when they change.

const ALL = { group: ["Group", "All groups"], days: ["Days", "All days"], hours: ["Time", "Whole day"] };
let view;

function change(changes, scrollToMap = false) {
  const before = state.layer, isByKey = document.activeElement.matches("aside button:focus-visible");
  Object.assign(state, changes);
  view = currentView();
  for (const part of PARTS) $(part).value = state[part];
  const trips = number(Number(tripsIn(view.slots).toPrecision(2)));
  $("lead").textContent = [
    view.slots.length && `About ${trips} trips ${PARTS.length ? "are in the slots shown" : "are counted"}.`,
    shareKept(view),
    view.total && `This atlas shows ${number(view.total)} ${data.counted}.`,
  ].filter(Boolean).join(" ");
  showPlaces(view, change);
  showLinks(view);
  showPlace(view, change);
  // The button that was pressed has just been replaced.
  if (isByKey && "cell" in changes) document.querySelector(state.cell === null ? "#places button" : "#place > button")?.focus({ preventScroll: true });
  if (data.routes) showRoutes(view, change);
  if ($("rhythm")) showRhythm(change);
  if ($("slots")) showSlots(view);
  if ($("matrix")) showMatrix(view);
  if (!data.map) return;
  for (const button of $("layers").children) {
    button.setAttribute("aria-pressed", button.value === state.layer && state.cell === null);
  }
  if (state.cell !== null && isOnMap(state.cell) && !isInSight(seedOnScreen(state.cell))) [camera.x, camera.y] = data.map.seeds[state.cell];
  placeRouteTables();
  if ("layer" in changes && state.layer !== "flows") {
    lookAtCells(arrowsOf(view).flatMap((flow) => [flow.origin, flow.target]));
  } else if (state.layer !== before) lookAt(data.map.core);
  drawMap(view);
  if (scrollToMap) $("map").scrollIntoView({ block: "nearest" });
}

/** The table of the routes that are drawn is their key, so it goes beside the map. */
function placeRouteTables() {
  if (!data.routes) return;
  $("cards").prepend($("routes"), $("clusters"));
  if (state.layer === "flows" || state.cell !== null) return;
  $("places").hidden = $("links").hidden = true;
  $("place").after($(state.layer));
}

show($("selectors"), PARTS.map((part) => {
  const values = [...new Set(data.slots.map((slot) => slot[part]))].sort();
  return html("label", {}, ALL[part][0],
    html("select", { id: part, change: (event) => change({ [part]: event.target.value }) },
      html("option", { value: "" }, ALL[part][1]),
      values.map((value) => html("option", { value }, value))));
}));

if (data.map) {
  const layers = data.routes ? [["flows", "Flows"], ["routes", `Main ${data.ways}`], ["clusters", "Clusters"]] : [];
  show($("layers"), layers.map(([layer, label]) =>
    html("button", { value: layer, click: () => change({ layer, cell: null, picked: null }) }, label)));
  lookAt(data.map.core);
  makeMovable(() => drawMap(view), (cell) => change({ cell }));
}
change({});
