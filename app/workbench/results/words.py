"""The core's sentences name options of the command line. Here they name the page's controls."""

import re

_PHRASES = {
    r'Try --restrict "(.*?)"': r"Try the restriction \1",
    r"add --bootstrap (\d+)": r"set “Bootstrap samples” to \1",
    r"add --intervals profile": "set “Intervals” to “profile likelihood”",
    r"Leave out --pool": "Choose “All together”",
    r"(use|add) --across COLUMN": "choose “Compare them in one model” under Fit",
    r"add --by COLUMN": "tick a column of conditions",
    r"give it: --covariate .*": "enter it under Data.",
    r", as in --covariate \S*": " under Data.",
    r"name it with --person": "choose it as “Person” under Data",
    r"add --person (.*)\.": r"choose \1 as “Person” under Data.",
    r"add --no-fia": "untick “by FIA”",
    r"rename that column": "choose it in the menu for that response",
    r"`mpt fit --pool`": "a pooled fit",
    r"`mpt fit`": "the Fit step",
    r"`mpt bayes`": "the Bayes step",
    r"`mpt plan-span`": "The Plan step",
    r"\nIn Python: .*": "",
}
_CONTROLS = {
    "pool": "Pooled",
    "each": "Each person",
    "by": "Fit each on its own",
    "across": "Compare them in one model",
    "merge": "Ignore this column",
    "draws": "Draws",
    "warmup": "Warm-up",
    "target-accept": "Target acceptance",
    "person": "Person",
    "predictor": "Predictors",
    "people": "Number of people",
    "sd": "SD between people",
}


def in_browser(text: str) -> str:
    """The text, with each option and command called what the workbench calls it."""
    for pattern, words in _PHRASES.items():
        text = re.sub(pattern, words, text)
    options = rf"(?<!\S)--({'|'.join(_CONTROLS)})\b"
    return re.sub(options, lambda option: f"“{_CONTROLS[option[1]]}”", text)
