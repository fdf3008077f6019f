// Which ways do many people share?

const DRAWN_ROUTES = COLOURS.kinds.length;
const stopsOf = (route) => route.split(" ");
const routeName = (route) => pairName(stopsOf(route)[0], stopsOf(route).at(-1));
const routeLine = (route) => stopsOf(route).map((id) => placeOf.get(id).point);
const viaOf = (route) => stopsOf(route).length > 2 && say("routes.via", { name: nameOf(stopsOf(route)[stopsOf(route).length >> 1]) });

function routesView() {
  const clusterOf = new Map(Object.entries(data.clusters.members));
  const routes = perChoice(() => [...summed(inSlots(tables.routes), (row) => row.cells).values()]
    .map((item) => Object.assign(item, { moves: item.count * (stopsOf(item.key).length - 1) }))
    .filter((item) => item.moves).sort((a, b) => b.moves - a.moves));
  const clusters = perChoice(() => data.clusters.middles.map((key, at) => {
    const members = routes().filter((route) => clusterOf.get(route.key) === at);
    return { key, at, members, count: sum(members.map((route) => route.count)), moves: sum(members.map((route) => route.moves)) };
  }).filter((cluster) => cluster.count));
  const linkTo = (route) => pick({ route: route.key });
  const count = countColumn("count"), moves = countColumn("moves", (item) => item.moves, { hasBar: true });
  const routeList = (id, title, items, colours, more = {}) => list({
    id, title: say(title), items, link: linkTo, isPicked: (route) => route.key === state.route, ...more,
    columns: [column("route", (item) => routeName(item.key), { detail: (item) => viaOf(item.key), colour: (item) => colours.get(item) }), count, moves],
  });
  const path = (route, colour, width, opacity) => ({
    points: routeLine(route.key), colour, width, opacity, link: () => linkTo(route),
    tip: () => [routeName(route.key), viaOf(route.key), `${say("columns.count")}: ${number(route.count)}`],
  });
  const firstOf = (items) => new Map(hasMap ? items.slice(0, DRAWN_ROUTES).map((item, at) => [item, COLOURS.kinds[at]]) : []);
  const endsOf = (items) => items.flatMap((item) => [stopsOf(item.key)[0], stopsOf(item.key).at(-1)]);

  function routeCard(route) {
    const stops = html("ol", {}, stopsOf(state.route).map((id) => html("li", {}, html("a", { href: pick({ place: id }) }, nameOf(id)))));
    return card(routeName(state.route), route ? [figures(["columns.count", route.count]), bySlot(route.rows, count)] : absence(), html("h4", {}, say("routes.stops")), stops);
  }

  function single(isPicked) {
    const items = routes().filter((route) => !state.place || stopsOf(route.key).includes(state.place));
    const picked = routes().find((route) => route.key === state.route), colours = firstOf(isPicked ? [] : items);
    const notes = [colours.size && say("routes.drawn", { count: colours.size }), shareKept() !== null && say("routes.kept", { share: percent(shareKept()) })];
    const own = routeList("routes", state.place ? "routes.through" : "routes.heading", items, colours, { notes });
    // Each is wider than the one before and lies under it, so shared stretches show them all.
    const paths = isPicked ? [path(picked ?? { key: state.route, count: 0 }, picked ? COLOURS.main : COLOURS.none, 6)] : [...colours].map(([route, colour], at) => path(route, colour, 3 + 2.6 * at, 1));
    return {
      panel: [isPicked && routeCard(picked), state.place ? card(nameOf(state.place), own, onward(state.place)) : own],
      scene: { paths, ...highlight(state.place, isPicked ? [...endsOf([{ key: state.route }]), ...stopsOf(state.route)] : endsOf([...colours.keys()])), focus: hasMap && paths.flatMap((each) => each.points) },
    };
  }

  function together() {
    const colours = new Map(hasMap ? clusters().map((cluster) => [cluster, COLOURS.kinds[cluster.at]]) : []);
    const picked = clusters().find((cluster) => String(cluster.at) === state.cluster), drawn = picked ? [picked] : clusters();
    const paths = drawn.flatMap((cluster) => cluster.members.slice(0, 40).map((route) => path(route, colours.get(cluster), 3, 0.6)));
    return {
      panel: [
        /^\d+$/.test(state.cluster) && state.cluster in data.clusters.middles && card(routeName(data.clusters.middles[state.cluster]), picked ? routeList("members", "routes.members", picked.members, new Map()) : absence()),
        routeList("clusters", "routes.clusters_heading", clusters(), colours, { link: (cluster) => pick({ cluster: cluster.at }), isPicked: (cluster) => cluster === picked }),
      ],
      scene: { paths, labels: endsOf(drawn), focus: hasMap && paths.flatMap((each) => each.points) },
    };
  }

  return {
    name: "routes", tab: say("routes.tab"), question: say("routes.question"), about: [say("routes.about"), say(`routes.${data.routesCount}`)],
    controls: () => data.clusters.middles.length > 0 && choices({ single: "routes.single", clusters: "routes.clusters" }),
    findings: () => routes().slice(0, 1).map(({ key, count: times }) => [
      sayInFull("routes.finding", { from: nameOf(stopsOf(key)[0]), to: nameOf(stopsOf(key).at(-1)), count: times }), visit("routes", { route: key })]),

    show() {
      const isPicked = Boolean(state.route) && stopsOf(state.route).every((id) => placeOf.get(id)?.isCell);
      const { panel, scene } = shown("single", "clusters") === "clusters" && !isPicked && !state.place ? together() : single(isPicked);
      return { panel, scene: { ...scene, ofCell: (place) => pick({ place }) } };
    },
  };
}

if (tables.routes) views.push(routesView());
