"""The help beside each dialog. QGIS makes a paragraph of each line."""

_INPUT = (
    "The input is a layer of GPS points or of lines, in any CRS. Columns that you leave empty are "
    "detected. The <b>person column</b> matters most: one person under two ids counts as two."
)
_K = (
    "<b>k</b> is the size of the crowd. A route is published only if at least k different people "
    "took it, so someone who knows parts of a trip cannot narrow it down to fewer. A larger k is "
    "safer, and keeps fewer routes."
)
_RADIUS = (
    "<b>MaxRadius</b> is the rough radius of the cells that replace exact positions. Larger cells "
    "keep more trips, in less detail. 500 m suits most cities."
)
_QUASI = (
    "<b>Quasi-identifiers</b> are the columns that an outsider may know, such as age and postal "
    "code. <b>Sensitive columns</b> are those that they must not learn."
)
_PRIVATE = "The result is personal data."

_PARAGRAPHS = {
    "inspect": (
        "Shows in the log how the layer is understood, and what would be dropped.",
        _INPUT,
    ),
    "tradeoff": (
        "Tries each combination of the settings, compares risk and usefulness, and recommends one.",
        _K,
        _RADIUS,
        "Separate the values of a list with commas. The plot opens from the results viewer.",
    ),
    "anonymize": (
        "Turns GPS data into routes over a map of cells, and verifies them before they appear.",
        _INPUT,
        _K + " “Choose settings” helps you to pick it.",
        _RADIUS,
        "Hand out only the folder <b>public</b>. The folder <b>private</b> is personal data. The "
        "atlas, and the assessment to sign, open from the results viewer.",
    ),
    "verify": (
        "Checks a release's promises with separate code, and fails if one is broken.",
        "For a full check, choose the folder that holds both public and private.",
    ),
    "atlas": ("Builds the interactive atlas again, from the public files alone.",),
    "layout": (
        "Makes a print layout of a release, with a page for each time slot: map, legend, scale "
        "bar and guarantee. It uses only the public files, so it may be handed out.",
        "Edit it under Project ▸ Layouts.",
    ),
    "risk": (
        "Finds each person's risk in the raw data: 1 over the number of people who fit what an "
        "attacker knows. A risk of 1 means that they can be singled out.",
        "The layer shows the places that give each person away. " + _PRIVATE,
    ),
    "attack": (
        "Attacks a release with known positions of each trip, and fails if any can be "
        "re-identified at over 1 in k. It needs the private folder too.",
    ),
    "query": ("Shows what an attacker learns who knows some cells of a trip, in their order.",),
    "views": ("Compares the risk of coarser grids and times with the data that they keep.",),
    "unicity": ("Estimates the share of people whom a few random points single out.",),
    "mitigate": (
        "Removes people until all who remain are at or under a risk, for one attack.",
        _PRIVATE,
    ),
    "points": ("Finds the starts, ends, turns and stops that the cells are fitted to.", _PRIVATE),
    "cells": ("Fits Voronoi cells to the trips, as anonymizing does.", _RADIUS, _PRIVATE),
    "generalize": (
        "Draws each trip through the cells that it visits: fitted ones, or your zones. To reuse "
        "the result of “Fit cells”, give it as the zones, with cell_id as their id.",
        "This is not yet anonymous. " + _PRIVATE,
    ),
    "tableanonymize": (
        "Coarsens a table or a point layer until at least <b>k</b> people share each combination "
        "of quasi-identifiers. Points become squares or zones.",
        _QUASI,
        "Columns without a role are left out. The confidential report opens from the results "
        "viewer.",
    ),
    "tablecheck": ("Measures k, l and t of any table, and lists the classes at fault.", _QUASI),
    "tablerisk": ("Finds each row's risk, and the columns that cause it.", _QUASI, _PRIVATE),
    "tablelink": (
        "Looks up the people of a register, such as a list of voters, in a published table.",
        _QUASI,
        _PRIVATE,
    ),
    "pseudonymize": (
        "Replaces identifiers with tokens. The same key gives the same tokens in every table. For "
        "a first key, type the name of a new file and tick “Make a new key”.",
        "Pseudonymized data is still personal data.",
    ),
    "mask": (
        "Moves each point to a random place in a ring around it. Points that cannot be moved are "
        "left out. With a layer of addresses, it counts how many each point hides among.",
        "Masking lowers the risk, but guarantees nothing. Mask a layer only once.",
    ),
    "demo": ("Makes GPS data of a synthetic city, with no real person in it, and its release.",),
    "setup": (
        "Makes a Python environment in your QGIS profile, and installs there the copy of trajanon "
        "that came with this plugin. Its dependencies are downloaded from PyPI, through QGIS's "
        "proxy if one is set. QGIS's own packages are not touched.",
        "It takes a few minutes. After it, nothing uses the network.",
        "To use a Python of your own instead, name it under Settings ▸ Options ▸ Processing ▸ "
        "Providers ▸ trajanon.",
    ),
}
HELP = {name: "\n".join(paragraphs) for name, paragraphs in _PARAGRAPHS.items()}
