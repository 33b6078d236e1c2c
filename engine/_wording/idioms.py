"""Turns of phrase, in the plainer words that the taggers and the check know."""

from longwatch.engine._wording.words import PLACE, PLACES, Rewrite

_UNIT = "sec|min|hour|day"
_NUMBERS = ("one", "two", "three", "four", "five", "six")
_THERE = "(?:t?here|in view|in shot|present|visible)"
_FROM_THE_START = r"(?:since|from) the (?:very )?(?:start|beginning)(?: of the \w+)?(?=\W*$)"
_A_VERB = r"(?:\w+ing|wear|have|look|stay|leave|come|arrive)\b"
_RANK = f"{'|'.join(PLACES)}|last|next"
_ONE = r"one|person|visitor|customer|man|woman|guy|lady|car"

IDIOMS: tuple[Rewrite, ...] = (
    (r"\b(?:ma[kd]e|put in) an appearance\b", "appear"),
    (r"\b(?:furry|feathered|four-legged) friend\b", "pet"),
    (r"\b(?:that|this) lot\b", "the people"),
    (r"\b(what happened in th(?:e|is|at)) (?:cartoon|film|movie|show)\b[^?]*", r"\1 video"),
    (r"\b(my|the|that) (?:(?:poor|dear|darling|silly|wretched|damn|bloody|pesky) )+(?=\w)", r"\1 "),
    (r"\bmy (?:(?:old|sweet) )+(?=\w)", "my "),
    *((rf"\b(?:the )?(visitor|person|customer|guest) (?:(?:number |no\. ?|#)(?:{word}|{at + 1})\b"
       rf"|{at + 1}(?=\W*$|,|'s| {_A_VERB}))", rf"the {PLACES[at]} \1") for at, word in enumerate(_NUMBERS)),
    *((rf"(^|\b(?:was|did|and) )number (?:{word}|{at + 1})\b(?! (?:bus|on|in|shown|visible)\b)",
       rf"\1the {PLACES[at]} one") for at, word in enumerate(_NUMBERS)),
    (rf"\bbetween the ({_RANK}) and (?:the )?({_RANK}) (\w+?)(?:e?s(?<!ss)(?<!bus))?(?=\W*$)",
     r"between the \1 \3 and the \2 \3"),
    (rf"\b(?<!who was )(?<!who is )the ({_ONE}) (?:who came (?:in )?)?(?:right |just )?(after|before) "
     rf"(?:him|her|them|that(?: one)?)(?=,| an? | {_A_VERB})",
     lambda found: f"the {'next' if found[2] == 'after' else 'previous'} {found[1]}"),
    (r"\bthe (?:newcomer|latecomer|new arrival)\b", "the last person"),
    (rf"\b(been {_THERE}|{_THERE}(?= since)) {_FROM_THE_START}", r"\1 the whole time"),
    (rf"^((?:was|were|is) .* {_THERE}) {_FROM_THE_START}", r"\1 at the start"),
    (r"\b(gone|empty|still there) by (?=\d|the end\W*$)", r"\1 at "),
    (r"^(did .*) precede\b", r"\1 come before"),
    (r"\bout(?:stay|last)\b", "stay longer than"),
    (r"^more (?=\w+s or |(?:wo)?men or )", "were there more "),
    (r"^((?:did|has|have) (?:any|some)(?:one|body)) cycle(d)? (?=through|past|by)",
     lambda found: f"{found[1]} {'ridden' if found[2] else 'ride'} a bike "),
    (r"\bfrom (?:start|beginning) to (?:finish|end)\b", "the whole time"),
    (r"^what am i (?:pointing|aiming) (?:the camera|you|this) at\b", "what do you see"),
    (r"^(?:has|have) (.+?) (?:been )?moved from where\b.*", r"has \1 moved"),
    (r"^did (.+?) (?:get|got) moved\b", r"did \1 move"),
    (r"\b(before|after|until) (it|he|she) (?:was )?(?:first )?(?:moved|flew|hopped)(?=\W*$)",
     r"\1 \2 started moving"),
    (r"\b(?:sit|stand|stay|lie) still (?=(?:before|until) \w+ started moving)", "stay "),
    (r"\b(how many) (?:long|short)(?= (?:trucks|lorries|buses|vehicles|trains|boats)\b)", r"\1"),
    (r"\b(?:ha(?:ve|d)|got into|get into) an? (?:fight|scuffle)\b", "been fighting"),
    (r"(?<=\w) at the moment(?=\W*$)", " now"),
    (r"\b((?:people|kids|children|men|women) (?:are |were )?)on "
     r"(?=(?:bi(?:cycl|k)e|scooter|skateboard|motorbike|motorcycle|horse)s\b)", r"\1riding "),
    (r"^(?:was there|did) (an accident|a crash|a collision)(?: happen| occur)?(?=\W*$)",
     r"has there been \1"),
    (r"^((?:and )?how long (?:was|were) (?:he|she|they)) on(?: for)?(?=\W*$)", r"\1 there"),
    (r"\bany signs? of life\b", "anyone"),
    (r"\b(?:captured|picked up) (?=on (?:the )?camera)", "seen "),
    (rf"^(is|was) the (?:\w+ )?{PLACE} (?:occupied|staffed|manned)\b(?! by)", r"\1 anyone there"),
    (r"\bin the middle of the night\b", "during the night"),
    (r"\b(?:up )?on (?:its|his|her) (?:back|hind) (?:legs|feet|paws)\b", "up"),
    (r"\b(?:pedestrian|passer-?by)(?= (?:wearing|in (?:an?|the) (?!road|street)))", "person"),
    (r"(?<=\w[^aiu]s) (?:detected|observed|recorded|captured)(?=\W*$)", ""),
    (r"\b(have|had|wear(?:ing)?) (?:any|some)thing on (?:his|her|their) head\b", r"\1 a hat"),
    (r"^(?:(?:is|was) there )?anything on (his|her|their) head(?=\W*$)", r"what is on \1 head"),
    (r"\b(?:begin|start) to (?=enter|come|appear)", ""),
    (r"\b(?:have|has) you been watching (the|these|those) (\w+)\b.*", r"have the \2 been there"),
    (r" (?:as well|too|either)(?=\W*$)", ""),
    (r",? or (?:not|no|nah|what|(?:any|some)thing(?: like that)?"
     r"|(?:any|some) other(?: \w+){1,2})(?=\W*$)", ""),
    (rf"\bat least (\w+)(?= (?!(?:an? |\w+ )?{_UNIT})\w)|\b(?!{_UNIT})(\w+) or more\b", r"\1\2"),
    *((rf"\bmore than (?:{word}|{count})\b(?! of| time| sec| min| hour| day| week)", str(count + 1))
      for count, word in enumerate(_NUMBERS[:4], 1)),
)  # fmt: skip
