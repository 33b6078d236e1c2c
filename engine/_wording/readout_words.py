"""The English of questions about a number in view."""

import re
from typing import Literal

import longwatch.engine._wording.words as w

Asks = Literal[
    "what", "whether", "when", "how soon", "how long", "how often", "how many", "after", "before", "order",
    "gain", "spread", "average", "always", "all",
]  # fmt: skip
Pick = Literal["", "value", "any", "blank", "code", "highest", "lowest", "longest", "change", "rise", "fall"]

# With the unit that tells each from other numbers in view.
QUANTITIES = {
    r"temp(?:erature)?s?|thermo(?:meter|stat)|degrees?": "°",
    r"how (?:hot|warm|cold)|(?:hott|warm|cold|cool)e(?:st|r(?=.* than))": "°",
    r"humid\w*|percent\w*": "%",
    r"volt(?:age|s|meter)": r"\d ?v\b",
    r"weigh\w*|scales?|grams|kilos|heaviest|lightest": r"\d ?(?:k?g|lb|oz)\b",
    r"(?<!up to )speeds?|how fast|fastest|slowest|pressure|score(?:board)?": "",
    r"(?:heart|pulse) rate|pulse|watt(?:age|s)|amps|[brp]pm|decibels": "",
    r"\w*meter|gauge|indicator|timer|countdown": "",
    r"numbers?(?! of| plate)|digits?|readings|values?|display|readout|blank|error(?: code)?s?|fault code": "",
    r"(?:^|(?:the|which|\w+est|last|previous|current) )reading|it (?:show(?:ing)?(?! up)|read\w*)": "",
    r"max(?:imum)?|peak|how (?:high|low) (?:did|has) it|(?:^|the )(?:highest|lowest)(?=\W*$| it\b)": "",
}
_UNIT = (
    r"°?[cf]|°|%|k?g|v|w|mph|km/?h|psi|bar|degrees?|grams?|volts?|percent"
    r"|kwh?|watts?|amps?|[brp]pm|db|ml|kilos?|lbs?|min(?:ute)?s?"
)
NUMERAL = re.compile(
    rf"(?<![\w:.])(?P<value>(?:[ef]|-)?\d+(?:[.,]\d+|-\d+)?|zero)"
    rf"(?: ?(?P<unit>{_UNIT})|(?![ap]m|[smh]\b|sec|min|hr)[a-z]{{1,4}})?"
    r"(?![\w:]|\.\d)",
    re.ASCII,
)
NO_TIME = re.compile(  # which the clock would take it for, in "after 150"
    r"(?<![\w:.-])\d+(?![\d:]|(?:\.\d+)?[ -]?(?:s\b|sec|m\b|min|h|[ap]\.?m\b|o'?clock|and \d+ (?:sec|min)))"
)
AT_AN_HOUR = re.compile(
    r"(?:^what .*\b(?:at|around|since)|\b(?:above|over|below|under) .?\d.* (?:at|by|since|before|after))"
    r" \d\d?\W*$"
)
OF_SOMETHING_ELSE = re.compile(
    r"\bnumber of\b|\bhappen|^where (?!did it go)|^what (?:is|was) (?:in\b|on the scale)"
    r"|\d:\d\d|\bthan now\b"  # a second time
    r"|(?<!\bto )(?<!\bat )(?<!\bon )(?<![\d.])\d[\d.]* ?(?:sec|min|h(?:ou)?rs?\b)"  # a length
)
# It names no quantity that is known here, but may still ask for one: "co2?", "Which floor is it on?".
MAY_ASK_FOR_A_VALUE = re.compile(
    r"(?:(?!who|where)\w+ ?){1,2}(?: now)?\?"
    r"|wh(?:at|ich) .*\b(?:on|at|showing|reading|levels?)(?: now)?\W*$"
    r"|how many \w+ (?:is|was) it\b|how (?:full|much .* left)\b|.*\b(?:levels?|output|power)\b"
)
REWRITES = (
    (r"\b(?:minus|negative) (?=\d)", "-"),
    (r"\bhow (?:long|much time|many min\w*) (?:(?:is|are|was|were) )?(?:left|remain\w*)\b", "what timer"),
    (r"\b(?:c[oa]me|go|went|turn\w*|switch\w*) back on\b", "stop being blank"),
    (r"\b(?:rising|going up) or (?:falling|(?:going )?down)\b", "higher or lower than before"),
    (r"^(is .* )(?:rising|going up|increasing)\W*$", r"\1higher than before"),
    (r"^(is .* )(?:falling|going down|dropping|decreasing)\W*$", r"\1lower than before"),
    (r"(\S*\d\S*(?: \w+)?) or (?:more|above|higher|over)\b", r"at least \1"),
    (r"(\S*\d\S*(?: \w+)?) or (?:less|below|lower|under)\b", r"at most \1"),
    (r"\b(?:another|a new|a different) (?:one|number)\b", "the number changed"),
)

_MORE = "more|higher|greater|hotter|warmer|faster|heavier"
_LESS = "less|lower|colder|cooler|slower|lighter"
_SEVERAL = "numbers|readings|values|scores|temperatures|weights|speeds"
# In each of these three, the first that matches counts.
LIMITS = {
    "above": rf"above|over|past|exceed\w*|(?:{_MORE}) than",
    "below": rf"below|under|(?:{_LESS}) than",
    "up to": r"hits?|reach\w*|up to|at least|as high as|g[eo]t to",
    "down to": r"down to|(?:drop\w*|f[ae]ll\w*) to|at most|as low as",
}
PICKS: dict[Pick, str] = {
    "longest": r"longest",
    "highest": r"(?:high|hott|warm|heavi|fast|bigg|larg|full)est|the most"
    r"|max(?:imum)?|peak\w*|top (?:speed|score)|how high|the high",
    "lowest": r"(?:low|cold|cool|light|slow|small)est|the least|minimum|min \w+|how low|the low",
    "blank": r"blank|(?:go|goes|went|gone|turn\w*|switch\w*|was it) (?:off|dark|out)",
    "code": r"errors?|fault|code",
    "rise": rf"(?:go\w*|went|c[oa]me back) up|ris(?:e|en|ing)|rose|increas\w+|climb\w*|{_MORE}",
    "fall": rf"(?:go\w*|went|c[oa]me back) down|drop\w*|f[ae]ll\w*|decreas\w+|dip\w*|{_LESS}",
    "change": r"chang\w+|updat\w+",
    "any": r"(?:appear\w*|(?:c[oa]me|light|lit|pop\w*|show\w*) up|(?:show|display|register)\w* an?)",
}
YES_OR_NO = r"^(?:am|is|are|was|were|did|does|do|has|have|had|any)"
ASKS: dict[Asks, str] = {
    "how often": r"how (?:often|many (?:\w+ )?times)",
    "how soon": r"how long (?:did|has) it taken? (?:\w+ ){0,2}to|how (?:soon|quickly)",
    "how long": r"how (?:long|much time|many seconds)(?! ago)|for how many minutes|total time|time spent",
    "when": r"^(?:since )?when|when(?=\W*$)|(?:what|which) (?:time|point)|how long ago",
    "how many": rf"how many (?:\w+ ){{0,2}}(?:{_SEVERAL})|how many different|^how many(?=\W*$)",
    "always": rf"{YES_OR_NO} .*\b(?:always|stay|stayed|remain\w*|ke(?:ep|pt)|the (?:whole|entire) time)",
    "average": r"average|mean (?!by)\w+",
    "spread": r"range|high\w* and (?:the )?low\w*|low\w* and (?:the )?high\w*|min and max",
    "gain": rf"(?:{_MORE}|{_LESS}) (?:\w+ ){{0,3}}than(?! .?\d)|how much .* (?:chang|ris|f[ae]ll)\w*",
    "all": (
        r"summar\w+|recap|rundown|overview|sum up|list|walk me|history|trend|in order|over time"
        rf"|how (?:did|has)|^wh(?:at|ich) (?:\w+ )?(?:{_SEVERAL})"
    ),
    "after": r"after|next|follow\w+",
    "before": r"before|previous\w*",
    "whether": YES_OR_NO,
}
ENDING = r"disappear\w*|vanish\w*|(?:go\w*|went) away|clear\w*|stop\w*|end|ended"
FIRST = r"first|start\w* (?:\w+ )?(?:at|on|with)|(?:you|we) started|initial\w*"
LAST = r"(?<!did it )last|latest|back (?:to|on|up|down|above|over|below|under)|again|since when"

_GRAMMAR = w.AUXILIARIES | w.QUESTION_WORDS | w.PREPOSITIONS | w.LINKS | w.DEFINITE | w.INDEFINITE | w.FILLERS
OF_SHOWING = _GRAMMAR | w.word_set("""
    it they one ones there then than exactly altogether ever yet first last next now go goes went gone get got
    hit reach exceed say says said read reads show shows shown stay sit sat come came turn change appear
    disappear vanish pop start begin drop fall fell rise rose tick long many much times time often high low
    screen sign board number code error value reading score ticket up down off away back again anymore
    separate different total all least most as before after later earlier since between right just still point
""")
_OF_LOOKS = w.word_set("he she his her him who why colour color look looks wearing holding")
WHOEVER, OF_SPEED = w.word_set("anyone anybody"), r"speed\w*|fast\w*|mph|km/?h"  # who may have gone too fast
OF_SOMEONE = (w.PEOPLE | w.ANYONE | w.CLOTHES | set(w.PLAIN_NOUNS) | _OF_LOOKS) - w.word_set("i me we us top")
