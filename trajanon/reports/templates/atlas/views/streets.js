// Which streets are busy, and how fast?

const streetColumn = (idOf) => column("street", (item) => streetName(idOf(item)), { detail: (item) => streetPlace(idOf(item)) });

/** The part of a scene that marks a stretch, and the rest of its street. */
function highlightStreet(id, others = []) {
  if (!segments.has(id)) return {};
  const line = (own) => streetLines.rings(segments.get(own).at).flat();
  const glow = (own, width, opacity) => ({ points: line(own), colour: "#f2c200", width, opacity });
  return {
    paths: [{ points: line(id), colour: COLOURS.picked, width: 4, opacity: 1 }, glow(id, 14, 0.8), ...others.slice(0, MOST_MARKS).map((own) => glow(own, 9, 0.4))],
    focus: streetLines.corners(segments.get(id).at),
  };
}

function streetsView() {
  const own = traffic(tables.streets, "passages", 7), linkTo = (item) => pick({ street: item.key });
  const stretches = perChoice(() => byCount(summed(inSlots(tables.streets), (row) => row.street_id).values()));
  const streetOf = (id) => segments.get(id).street || `\n${id}`;
  const streets = perChoice(() => grouped(stretches(), (item) => streetOf(item.key)));
  const busiest = () => [...streets().values()].map(([first]) => first);
  return {
    name: "streets", tab: say("streets.tab"), question: say(own.hasSpeeds ? "streets.question" : "streets.question_plain"),
    about: [say("streets.about"), own.hasSpeeds && say("streets.speeds")], controls: own.controls,
    searchable: () => busiest().filter((item) => segments.get(item.key).street).map((item) => [streetName(item.key), visit("streets", { street: item.key })]),

    findings: () => stretches().slice(0, 1).map(({ key, count }) => [
      sayInFull("streets.finding", { name: segments.get(key).street || `${streetName(key)} ${streetPlace(key)}`, count }), visit("streets", { street: key })]),

    show() {
      const id = segments.has(state.street) ? state.street : null, ofStreet = (id && streets().get(streetOf(id))) || [];
      const picked = ofStreet.find((item) => item.key === id), style = own.style(stretches()[0]?.count);
      const direction = column("direction", (row) => heading(id, row.direction), { detail: (row) => PARTS.length && slotName(row.slot) });
      return {
        panel: [
          id && card(streetName(id), note(streetPlace(id)), !picked ? absence() : [
            own.figures(picked), list({ id: "directions", items: picked.rows, columns: [direction, ...own.columns] }),
          ], ofStreet.length > 1 && list({
            id: "stretches", title: say("streets.stretches"), items: ofStreet, link: linkTo, isPicked: (item) => item === picked, rows: 4,
            columns: [column("place", (item) => streetPlace(item.key) || streetName(item.key)), ...own.columns],
          })),
          list({
            id: "streets", title: say("streets.heading"), items: busiest(), link: linkTo, isPicked: (item) => item === ofStreet[0],
            columns: [streetColumn((item) => item.key), ...own.columns],
          }),
        ],
        scene: {
          streets: stretches().map((item) => ({ id: item.key, ...style.of(item), tip: () => [streetName(item.key), ...own.tip(item)], link: () => linkTo(item) })),
          streetLabels: [picked, ...busiest().slice(0, 12)].filter(Boolean).map((item) => item.key),
          ...highlightStreet(id, ofStreet.map((item) => item.key)), legend: style.legend,
        },
      };
    },
  };
}

if (tables.streets) views.push(streetsView());
