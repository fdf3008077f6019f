"""The help beside each dialog. QGIS makes a paragraph of each line."""

_INPUT = (
    "The input is a layer of GPS points or of lines, in any CRS. Columns that you leave empty are "
    "detected. The <b>person column</b> matters most: one person under unrelated ids counts as two."
)
_K = (
    "<b>k</b> is the size of the crowd. A figure is published only if at least k different people "
    "stand behind it, so someone who knows parts of a trip cannot narrow it down to fewer. A "
    "larger k is safer, and keeps less."
)
_RADIUS = (
    "<b>Cells</b> are small areas that replace exact positions. Larger cells "
    "keep more trips, in less detail. A radius of 500 m suits most cities."
)
_QUASI = (
    "<b>Quasi-identifiers</b> are the columns that an outsider may know, such as age and postal "
    "code. <b>Sensitive columns</b> are those that they must not learn."
)
_PRIVATE = "The result is personal data."
_EPSILON = (
    "<b>Epsilon</b> is what a release costs in privacy. Less is safer, and noisier. Every run is "
    "charged to the <b>ledger</b>, a repeated one too, and one that would overspend is refused."
)
_NOISY_MAP = (
    _EPSILON,
    "Each person adds a limited number of counts, and the noise grows with that limit. The zones "
    "must be public, such as districts. The map hides the counts that may be only noise.",
)
_NOISY_TABLE = (
    _EPSILON,
    "Name the person column and the most rows of one person, or say that each row is a person. "
    "Take bounds and categories from what is known, and not from the data.",
)

_PARAGRAPHS = {
    "inspect": (
        "Shows in the log how the layer is understood, and what would be dropped.",
        _INPUT,
    ),
    "publish": (
        "Vector ▸ trajanon ▸ Publish an atlas leads you through this, step by step.",
        "It makes one verified release with routes, links with speeds, places, origins and "
        "destinations, and profiles, as far as the layer allows. A table of trips will do. "
        "With <b>streets</b>, it also has their volumes and speeds.",
        _INPUT,
        _K,
        "Next month, name this release's private/recipe.toml as the <b>recipe</b>, and its folder "
        "for the <b>cells</b>. Then the two can be compared.",
    ),
    "compare": (
        "Shows which counts clearly changed between two releases with the same cells. Only their "
        "public parts are read.",
    ),
    "tradeoff": (
        "Tries each combination of the settings, compares risk and usefulness, and recommends "
        "one. The dialogs that publish this layer then start from its advice.",
        _K,
        _RADIUS,
        "Separate the values of a list with commas. The plot opens from the results viewer.",
    ),
    "anonymize": (
        "Turns GPS data into routes over a map of cells, and verifies them before they appear.",
        _INPUT,
        _K + " “Compare settings” helps you to pick it.",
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
    "steppoints": (
        "Finds the starts, ends, turns and stops that the cells are fitted to.",
        _PRIVATE,
    ),
    "stepcells": ("Fits Voronoi cells to the trips, as anonymizing does.", _RADIUS, _PRIVATE),
    "stepgeneralize": (
        "Draws each trip through the cells that it visits: fitted ones, or your zones. To reuse "
        "the result of “Fit cells”, give it as the zones, with cell_id as their id.",
        "This is not yet anonymous. " + _PRIVATE,
    ),
    "stepmatch": (
        "Finds the street segments that each trip passed, in order. For an OpenStreetMap extract, "
        "add its layer “lines” to the project, and choose that as the streets.",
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
    "tablepseudonymize": (
        "Replaces identifiers with tokens. The same key gives the same tokens in every table. For "
        "a first key, type the name of a new file and tick “Make a new key”.",
        "Pseudonymized data is still personal data.",
    ),
    "mask": (
        "Moves each point to a random place in a ring around it. Points that cannot be moved are "
        "left out. With a layer of addresses, it counts how many each point hides among.",
        "A ring lowers the risk, but guarantees nothing. The method laplace has a guarantee, and "
        "takes epsilon in place of the distances. Mask a layer only once.",
    ),
    "predictfeatures": ("Measures how each person moves, and how rare their places are.",),
    "predicttrain": (
        "Learns people's exact risk from how they move. The log shows how well it does on people "
        "whom it did not see. The model holds everyone's visits, so keep it safe.",
        "The kind lstm needs PyTorch, which the set-up leaves out for its size. For it, name a "
        "Python of your own in the provider's settings.",
    ),
    "predictapply": (
        "Estimates new people's risk: from level 0 (up to 0.1) to 4 (singled out).",
        "For another city, set the population to input.",
    ),
    "predictexplain": (
        "Says what raises and lowers each person's predicted risk. A forest gives features, and an "
        "LSTM gives places on the map. For one person, name a file that has their id.",
    ),
    "modelauditmembership": (
        "Attacks a classifier, to see whether it tells which rows it was trained on. An AUC of 0.5 "
        "is chance.",
    ),
    "modelauditattribute": (
        "Measures how much a classifier helps to guess a sensitive column from public ones.",
    ),
    "dpledgercreate": (
        "Starts a privacy budget, for all noisy releases about the same people. Keep the file.",
        _EPSILON,
    ),
    "dpledgershow": ("Shows in the log what a budget was spent on, and what is left.",),
    "dpflows": ("Counts the moves between zones that touch, with noise.", *_NOISY_MAP),
    "dpod": ("Counts the trips from each zone to each, with noise.", *_NOISY_MAP),
    "dpvisits": ("Counts the visits to each zone, with noise.", *_NOISY_MAP),
    "dpcount": ("Counts rows, with noise.", *_NOISY_TABLE),
    "dphistogram": ("Counts rows by category or by bin, with noise.", *_NOISY_TABLE),
    "dpsum": ("Adds up a column, with noise.", *_NOISY_TABLE),
    "dpmean": ("Takes a column's mean, with noise.", *_NOISY_TABLE),
    "dprelease": (
        'Answers the queries of a JSON file for one charge, as in [{"query": "count"}].',
        *_NOISY_TABLE,
    ),
    "randomizeresponse": (
        "Replaces some answers with false ones, so that each can be denied, and estimates the "
        "true shares. Only that column is protected.",
    ),
    "randomizeestimate": ("Estimates the true shares from answers that are randomized already.",),
    "randomizeadd": ("Adds noise to a column of numbers. This is not differential privacy.",),
    "randomizereconstruct": ("Estimates the distribution of the true numbers from noisy ones.",),
    "words": (
        "Writes the English words of the atlas to a text file. Translate it, and name it as "
        "“Words of the atlas” when you publish.",
    ),
    "demo": ("Makes GPS data of a synthetic city, with no real person in it, and its release.",),
    "setup": (
        "Downloads micromamba and checks it by its hash. That brings a Python of its own, into "
        "which the copy of trajanon that came with this plugin is installed. All downloads go "
        "through QGIS's proxy. QGIS's own Python is not used or changed.",
        "It takes a few minutes. After it, nothing uses the network.",
        "For a computer without a network: on one that has a network and the same system, run "
        "this with an empty <b>folder of downloads</b>. Carry that folder over, and name it there.",
        "To use a Python of your own instead, name it under Settings ▸ Options ▸ Processing ▸ "
        "Providers ▸ trajanon.",
    ),
}
HELP = {name: "\n".join(paragraphs) for name, paragraphs in _PARAGRAPHS.items()}
