"""What the dialogs call the library's choices. Models and scripts keep the short names."""

METHODS = {
    "kam-rec": "Whole routes",
    "kam-split": "Corridors",
    "links": "Single moves",
    "ends": "Origins and destinations",
    "kam-cut": "Beginnings of trips",
}
CHOICES = {
    "METHOD": {
        **METHODS,
        "optimal": "One level of detail for each column",
        "local": "As much detail as each row allows",
        "donut": "A random place in a ring",
        "laplace": "Noise with a guarantee",
    },
    "ATTACK": {
        "location": "Places that someone visited",
        "location-sequence": "Places that someone visited, in order",
        "visit": "Places with their times",
        "frequent-location": "Different places that someone visited",
        "frequent-location-sequence": "Places, from the most to the least visited",
        "frequency": "Places, and how often each was visited",
        "probability": "Places, and each one's share of the visits",
        "proportion": "Places, and how their visits compare",
        "home-work": "Home and workplace",
    },
    "SCOPE": {"person": "Any of a person's trips", "trip": "One trip"},
    "GOAL": {
        "overall": "A bit of everything",
        "volumes": "How many move along each link",
        "corridors": "The main corridors",
        "routes": "Groups of similar routes",
        "origins": "Where trips begin and end",
    },
    "UNIT": {"person": "A person", "vehicle": "A vehicle", "device": "A phone or another device"},
    "PERSON_FROM": {"file": "File", "folder": "Folder", "trip": "Trip (people are not protected)"},
    "VISITS": {"passed": "Every cell that was passed", "stops": "Only ends and stops"},
    "ENGINE": {"memory": "In this computer's memory", "dask": "In parts, for very large data"},
    "AXIS_ORDER": {"lon-lat": "Longitude first", "lat-lon": "Latitude first"},
    "METRIC": {"loss": "The detail that is lost", "discernibility": "The size of the groups"},
    "POPULATION": {"model": "The model's people", "input": "The people of this layer"},
}
