// Which links are busy, and how fast?

/** What the links and the streets share: a switch between volume and speed, and its colours. */
function traffic(rows, counted, widest) {
  const speeds = hasFigure(rows, "speed_kmh") && speedClasses(rows);
  return {
    hasSpeeds: Boolean(speeds),
    controls: () => speeds && choices({ volume: "map.volume", speed: "map.speed" }),
    columns: [countColumn(counted, undefined, { hasBar: true }), ...(speeds ? [figureColumn("speed", "speed_kmh")] : [])],
    figures: (item) => figures([`columns.${counted}`, item.count], ["columns.speed", rangeOf(item.rows, "speed_kmh")]),
    tip: (item) => [`${say(`columns.${counted}`)}: ${number(item.count)}`, hasFigure(item.rows, "speed_kmh") && `${rangeOf(item.rows, "speed_kmh")} ${say("columns.speed")}`],
    style(most) {
      const bySpeed = speeds && shown("volume", "speed") === "speed", volumes = volumeClasses(most ?? 1, COLOURS.volume);
      const scale = lineScale(most, widest, bySpeed ? () => COLOURS.none : volumes.colour);
      return {
        of: (item) => ({ width: Math.max(scale.width(item.count), bySpeed ? 1.6 : 1), colour: bySpeed ? speeds.colour(usualSpeed(item)) : volumes.colour(item.count) }),
        legend: [legend(say(`columns.${counted}`), scale.keys), bySpeed && legend(say("columns.speed"), speeds.keys())],
      };
    },
  };
}

function shareKept() {
  const slots = chosenSlots().filter((slot) => slot.kept !== null), trips = sum(slots.map((slot) => slot.trips));
  return trips ? Math.round((20 * sum(slots.map((slot) => slot.kept * slot.trips))) / trips) / 20 : null;
}

function linksView() {
  const own = traffic(tables.links, "moves", 9), links = perChoice(() => byCount(summed(inSlots(tables.links), ofPair).values()));
  const linkTo = ({ from, to }) => pick({ from, to });
  const ofPlace = (id, near, far, key) => list({
    id: key, title: say(`links.${key}`), items: links().filter((link) => link[near] === id), link: linkTo,
    columns: [column(far, (link) => nameOf(link[far])), ...own.columns],
  });
  return {
    name: "links", tab: say("links.tab"), question: say(own.hasSpeeds ? "links.question" : "links.question_plain"),
    about: [say("links.about"), own.hasSpeeds && say("links.speeds")], controls: own.controls,

    findings: () => links().slice(0, 1).map(({ from, to, count }) => [sayInFull("links.finding", { from: nameOf(from), to: nameOf(to), count }), visit("links", { from, to })]),

    show() {
      const picked = links().find((link) => link.from === state.from && link.to === state.to), style = own.style(links()[0]?.count);
      const drawn = links().filter((link) => !state.place || link.from === state.place || link.to === state.place);
      const ends = (items) => items.flatMap((link) => [link.from, link.to]);
      return {
        panel: [
          state.from && card(pairName(state.from, state.to), picked ? [own.figures(picked), bySlot(picked.rows, ...own.columns)] : absence()),
          state.place && card(nameOf(state.place), ofPlace(state.place, "to", "from", "arriving"), ofPlace(state.place, "from", "to", "leaving"), onward(state.place)),
          list({
            id: "links", title: say("links.heading"), items: links(), link: linkTo, isPicked: (link) => link === picked,
            columns: [column("pair", (link) => pairName(link.from, link.to)), ...own.columns],
            notes: [data.linksAreOfRoutes && shareKept() !== null && say("links.kept", { share: percent(shareKept()) })],
          }),
        ],
        below: !hasMap && matrix(links(), (from, to) => pick({ from, to }), undefined, say("od.matrix_about_moves")),
        scene: {
          arrows: unique([picked, ...drawn]).filter(Boolean).map((link) => ({
            from: link.from, to: link.to, ...style.of(link), isDashed: link.jump === "true", isPicked: link === picked,
            tip: () => [pairName(link.from, link.to), ...own.tip(link)], link: () => linkTo(link),
          })),
          ...highlight([state.place, state.from, state.to], ends(state.place ? drawn : drawn.slice(0, 6))),
          ...(state.place && { focus: cornersOf(state.place, ...ends(drawn)) }),
          ofCell: (place) => pick({ place }),
          legend: [style.legend, drawn.some((link) => link.jump === "true") && note(say("map.jump"))],
        },
      };
    },
  };
}

if (tables.links) views.push(linksView());
