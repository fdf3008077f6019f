"""From a raw file to an atlas by time of day, as a city would. It writes the folder `city`.

    python examples/city_atlas.py [FIXES.csv TIMEZONE]

Without a file it uses a synthetic city.
"""

import sys

import trajanon as ta

if len(sys.argv) == 3:
    fixes, timezone, source = sys.argv[1], sys.argv[2], "The city's transport office"
else:
    fixes, timezone, source = ta.synthetic_city(), "UTC", "A synthetic city, with no real person"

result = ta.anonymize(
    ta.read_trips(fixes, timezone=timezone),
    k=10,
    method="kam-split",
    max_radius=500,
    time_slots=[7, 10, 16, 20],
    title="How the city moves",
    source=source,
    licence="CC BY 4.0",
)
for slot in result.summary["slots"]:
    print(f"{slot['slot']}: {slot['moves_kept']:.0%} of the moves are kept")

result.write("city", overwrite=True)
ta.plot_release(result.release, slot="07:00-10:00").savefig("morning_peak.pdf")
print("Have city/private/assessment.html signed. Then hand out city/public and morning_peak.pdf.")
