// The page, drawn anew from its address whenever that changes.

const FINDINGS = ["places", "od", "streets", "links", "groups", "when", "routes"];
let atlasMap, lastPick;

function findings() {
  if (data.kind === "change") return changeFindings();
  const found = FINDINGS.flatMap((name) => views.find((view) => view.name === name)?.findings() ?? []);
  const total = data.kind === "noise" ? say("noise.shown", data.noise) : tripsCounted();
  return (found.length < 3 ? [...found, [total]] : found).slice(0, 4);
}

function tripsCounted() {
  const slots = chosenSlots();
  if (!slots.length) return say("slots.empty");
  return say(PARTS.some((part) => state[part]) ? "page.total_in_slots" : "page.total", { count: sum(slots.map((slot) => slot.trips)) });
}

function slotBoxes() {
  return PARTS.map((part) => {
    const values = unique(data.slots.map((slot) => slot[part])).sort().map((value) => [value, partName(part, value)]);
    return select(part, say(`slots.${part}`), [["", say(`slots.all_${part}`)], ...values], state[part]);
  });
}

/** Each run of months, as in "July 2013 to June 2014". */
function monthsInWords(months) {
  const numbers = months.map((month) => 12 * month.slice(0, 4) + Number(month.slice(5)) - 1);
  const name = (month) => new Date(Date.UTC(0, month - 12 * 1900)).toLocaleDateString(LANGUAGE, { month: "long", year: "numeric", timeZone: "UTC" });
  const runs = grouped(numbers, (month) => month - numbers.indexOf(month));
  return [...runs.values()].map((run) => span(run[0], run.at(-1), name)).join(", ");
}

const periodOf = ({ period, months }) => period || (months?.length && monthsInWords(months));

function showHeading() {
  const [first, second] = data.periods;
  $("period").textContent = second
    ? say("change.lead", { earlier: periodOf(first) || say("change.earlier"), later: periodOf(second) || say("change.later") })
    : say(first.period ? "page.period" : periodOf(first) ? "page.months" : "page.no_period", { text: periodOf(first) });
  const files = Object.values(data.tables);
  fill($("files"), files.map(({ file, csv }) => html("li", {}, html("button", { click: () => download(file, csv) }, file))));
  fill($("cut"), files.filter((table) => table.shown < table.total).map((table) => note(say("data.cut", table))));
}

function render() {
  const focused = document.activeElement, wasChosen = focused.closest?.("#findings, #matches, #panel, #below");
  const twin = focused.id ? `#${CSS.escape(focused.id)}` : null, place = [...document.querySelectorAll("#tabs a, #controls a")].indexOf(focused);
  readAddress();
  const view = views.find((each) => each.name === state.view), { panel, below, scene } = view.show();
  fill($("findings"), findings().map(([text, link]) => html("li", {}, link ? html("a", { href: link }, text) : html("span", {}, text))));
  if (data.kind === "release") $("total").textContent = tripsCounted();
  fill($("boxes"), slotBoxes());
  fill($("tabs"), views.map((each) => html("a", { href: visit(each.name), "aria-current": each === view && "page" }, each.tab)));
  $("question").textContent = view.question;
  $("about").textContent = view.about.filter(Boolean).join(" ");
  fill($("controls"), view.controls?.());
  fill($("panel"), panel);
  fill($("below"), below);
  $("stage").hidden = !panel;

  const chosen = JSON.stringify(PICKS.map((name) => state[name]).concat(state.view === "routes" && [state.view, state.show]));
  if (hasMap && scene) (atlasMap ??= new AtlasMap()).show(scene, chosen !== lastPick);
  lastPick = chosen;
  // What had the focus has just been replaced.
  const next = (twin && document.querySelector(twin)) || document.querySelectorAll("#tabs a, #controls a")[place];
  if (next) next.focus({ preventScroll: true });
  else if (wasChosen) {
    (document.querySelector("#picked > h3") ?? $("question")).focus({ preventScroll: true });
    const { top, bottom } = $(panel ? "stage" : "below").getBoundingClientRect();
    if (top < 0 || top > innerHeight / 2 || bottom < 0) $("question").scrollIntoView();
  }
}

$("skip").onclick = () => $("question").focus();
addEventListener("hashchange", render);
// A page that comes back from the browser's memory has its old boxes.
addEventListener("pageshow", (event) => event.persisted && render());
addEventListener("beforeprint", () => document.querySelectorAll("#words details").forEach((each) => { each.open = true; }));
showHeading();
render();
