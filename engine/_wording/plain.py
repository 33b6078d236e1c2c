"""The many ways to put a question, brought down to the few that the rules know."""

import re

from longwatch.engine._wording.spelling import respelt
from longwatch.engine._wording.words import CLOTHES, COLOURS, DESERTED, DOING, PARKING, PLACE, REMOVED

_VIDEO = r"(the|this) ((?!of )\w+ ){0,2}?(video( clip)?|clip|footage|recording|stream|feed|cartoon)"
NAMES_THE_VIDEO = re.compile(
    rf"\b(in|of|from|on|during|throughout|over|across) {_VIDEO}\b"
    r"|\bin this(?=\W*$| altogether| at all)"
)
_ASKS = r"(?:what|which|who|when|where|how)\b"
_AUXILIARY = r"(?:is|are|was|were|did|do|does|has|have)"
_EMBEDDED = rf"(?:{_ASKS}|if\b|whether\b)"
_CHATTY = r"\b(?:i|you|me|idea|check(?:ing)?|wondering|look|know|question)\b"
_OF_THEM = r"(?:of (?:them|those|these) )?"
_DOING = "|".join(sorted(DOING))
_COLOUR = "|".join(sorted(COLOURS))
_BECOMES = (
    r"((?: ever| still| always| first| last| been)*)"
    r"(?: (?:go|get|bec[oa]me|completely|totally|be|left|stay|is|was))*"
)
_WEARS = r"(?:has got on|has on|had on|is wearing|was wearing|wore)"
_CAME = r"(?: (?:come|arrive|(?:show|turn) up|been|by|in|t?here))*"
_WORN = rf"(?:an?|the|my|his|her|their) (?:\w+ )?(?:{'|'.join(sorted(CLOTHES))})\b"
_OPENER = (
    r"(?:and|so|but|also|ok(?:ay)?|hey|hi(?:ya)?|hello|good (?:morning|afternoon|evening)|um+|yo|btw"
    r"|well|then|sorry|(?:quick )?question|just)"
)
_SEE = r"(?:see|seen|saw|notice|noticed|spot|spotted|catch|caught|record|recorded|picked up|captured)"

_COURTESIES = (
    (r"^(?!and|so|ok)((?!when|how long|what time|what colou?r).*\b(?:was|were)\b.*?) (?:just |back )?then\?",
     r"\1 at that time?"),
    (r"^(?:(?:and )?then(?: what)?|what (?:happen\w+ )?next|what happen\w+ then)(?=\W*$)", "what came next"),
    (r"\b(please|kindly|for me|thanks|thank you|by the way|by any chance|happen to|exactly)\b", ""),
    (r"\byou happened to\b", "you did"),
    (r",? (?:from )?(?:start to finish|beginning to end)\b|\bstep by step\b", ""),
    (r" in (?:an?|one|two|a few|a couple of) (?:sentence|line|word)s?\b", ""),
    (r"^((?:go|skip|jump|look|pause)\b[^,?]*?),? and (?:tell me|say|check|see)\b", r"\1,"),
    (rf"(?:,? (?<!the )(?<!or )(?<!to )(?:right|then)|, {_AUXILIARY} (?:you|he|she|it|they|there))\?", "?"),
    # "Would you be able to say when ...", "I can't remember if ...".
    (rf"^(?!{_ASKS}|{_AUXILIARY} (?!you))(?=[^?]*?{_CHATTY}.* {_EMBEDDED})"
     rf"(?:(?!{_ASKS}|\d| the ).)*? (?={_EMBEDDED})", ""),
    (rf"^\W*(?:{_OPENER}\b\W*)+", ""),
    (rf"^(?:i|we|someone|somebody|something|there|my [\w ]+ (?:is|was|has)) [^,?]*, "
     rf"(?={_AUXILIARY} |{_ASKS})", ""),
    (r"^i (?:think|thought|believe|reckon|suspect)(?: that)?\b|, is that (?:true|right|so)\b", ""),
    (rf"^[^?]*(?:, but|:) (?={_AUXILIARY} |{_ASKS})", ""),
    (r"^now\b,? (?=tell|describe|show|give|summar|the last)", ""),
    (r"^(?:(?:what|how) about|(?:no,? )?i meant?)\b|,? or not(?=\W*$)", ""),
    (r"^(?:can|could|would|will) you(?: mind| be able to)?\b(?! (?:see|spot|hear)\b)", ""),
    (r"^(?:can|could|may) (?:i|we) (?:have|get)\b|^i(?:'d like| would like| want| need)\b", ""),
    (r"^\s*(?:(?:tell|show|give) (?:me|us)(?! about)|let me know|remind me|check|confirm)\b", ""),
    (rf"^\s*(?:about|around|roughly|approximately) (?={_ASKS})", ""),
)  # fmt: skip
# A change is the start or the end of something that a picture shows.
CHANGES = (
    (r"\b(?:f[ae]ll(?:s|en)? asleep|(?:go|goes|went) to sleep|(?:doze|nod)s? off)\b", "start sleeping"),
    (r"\b(?:wakes?|woken?)(?: up)?\b", "stop sleeping"),
    (r"\basleep\b", "sleeping"),
    (r"\b(?:gets?|got) up(?=\W*$| from)", "stand up"),
    (rf"\b(?:puts? on ({_WORN})|puts? ({_WORN}) on(?=\W*$))", r"start wearing \1\2"),
    (rf"\b(?:(?:takes? off|removes?) ({_WORN})|takes? ({_WORN}) off\b)", r"stop wearing \1\2"),
)
_PARAPHRASES = (
    (r"\b(any|both|either|one) of (?:the|those|these|my) (?!\w+ of)", r"\1 "),
    (r"\beither (?!of\b)", "any "),
    (rf"\bus(?:e|ed) (?:the|this) {PLACE}\b", "came"),
    (rf"\busing (?=(?:the|this) (?:table|{PLACE})\b)", "at "),
    (r"^which of the (?:two |three )?(?=\w)", "which "),
    (r"^(?:who )?was the (?:person|one|visitor) (?:right |just )?((?:before|after) .+?)"
     r"(?: a (?:wo)?man or a (?:wo)?man)?\W*$", r"who came \1"),
    (r"^(what .* (?:wearing|holding|carrying)) (?:while|when) (?:s?he|they) .*", r"\1"),
    (r"^(how many .*) overall\b", r"\1 so far"),
    (r"\bt(?:ake|akes|ook) a seat\b", "sit down"),
    (r"^(who|which \w+) (?:was|is) (?:the )?(first|last)(?: one| person)? to (leave|go|exit)\b.*",
     r"\1 left \2"),
    (r"^(who|which \w+) (?:was|is) (?:the )?(first|last)(?: one)? to (?:c[oa]me|arrive|enter|visit)\b.*",
     r"\1 came \2"),
    (r"^had (.+?) already (.+?) (?:when|by the time) ", r"did \1 \2 before "),
    (r"\bbefore (?!or )(.+?),? or after(?:wards| it| that)?(?=\W*$)", r"before or after \1"),
    (r"^of the [\w ]+, how many (?!of )|^how many of the \w+ (?=were|wore|had|carried)", "how many of them "),
    (r"^how many (?=turned|showed|came|arrived|visited)", "how many people "),
    (r",? (?:counting|including) [\w' -]+(?=\W*$)| while (?:s?he|they) (?:was|were) (?:in )?t?here\b", ""),
    (r"^(?:starting when|how (?:far|many seconds) in)(?=\W*$)", "when"),
    (r"\b(?:did|does|do) (?!it )([\w' -]+) take to\b", r"did it take \1 to"),
    (r"^(?:describe|tell me about) (.+)'s (?:visit|stay)\b.*|^what is the story with (.+?)\W*$",
     r"what did \1\2 do"),
    (r"^what did every(?:one|body) do\b|^how did things go\b|^what (?:the|this) \w+ shows\b",
     "what happened"),
    (r"^what else\b", "what"),
    (r"\bthe redhead\b", "the woman with red hair"),
    (r"(?<=\bthe next )one\b", "person"),
    (r"\bwho (?:wore|was wearing|had on)(?= \w)", "wearing"),
    (r"\bwho (?:brought|carried|held|had|has)(?= (?:an?|the) )", "with"),
    (r"\bwho (?:came|arrived)(?: in)? with\b", "with"),
    (rf"\bthe ((?:\w+ )?\w+) (?:that )?she {_WEARS}", r"her \1"),
    (rf"\bthe ((?:\w+ )?\w+) (?:that )?he {_WEARS}", r"his \1"),
    (r"\b(?:go|goes|went|walk\w*|step\w*|mov\w+|disappear\w*) (?:out of|off|from)(?: the)? "
     r"(?:sight|view|frame|shot|picture|screen|camera)\b", "leave"),
    (r"\b(?:get|got|stand|stood|pack|packed|give) up and (?=leave|left|go\b|walk)", ""),
    (r"\bends? up (?=[io]n |under )", "go "),
    (r"\bwhen the (?:clip|video|recording) end(?:s|ed)\b", "at the end"),
    (r"\bwhen the (?:clip|video|recording) (?:starts|started|begins|began)\b", "at the start"),
    (r"\bmost recently\b", "last"),
    (r"^how (?:far|soon|many seconds) in(?:to the \w+)?(?= (?:do|did|is|was))|^whereabouts(?= does)", "when"),
    (r"^(?:find me|note|pinpoint)(?= the (?:time|moment)| when)", ""),
    (r"^when was it that\b|^(?:the )?time (?:at which |that )?(?=the |s?he )", "when "),
    (r"^(?:is there|got) a time ?stamp for\b", "when was"),
    (r"^what (?:is|was) the (?:earliest|first) time (?:you can see|you saw|that)\b",
     "when was the first time"),
    (r"^(?:is there) (?:any|a) (?:point|bit|part|moment|time) (?:where|when)\b", "did"),
    (r"^(?:out )?of (the .+) and (the .+), ((?:who|which) [\w ]+?)\W*$", r"\3, \1 or \2"),
    (r"^(?:was|is) it (the .+ or the .+?) (?:that|who) (\w+ (?:in )?(?:first|last))\b", r"which \2, \1"),
    (r"^a count of\b", "the number of"),
    (rf"^(any(?:one|body)) (?=(?:{_DOING}|sit|stand|open)\b)", r"did \1 "),
    (r"^do(?:es)? (.+) have (?:an?|his|her|their) (hand|arm)s? (?:up|raised)\b", r"is \1 raising their \2"),
    (r"\b(?:have|had|keep|put) (an?|his|her|their) (hand|arm)s? (?:up|raised)\b", r"raise \1 \2"),
    (r"^who was it (?:that|who)\b", "who"),
    (r"\bspen[dt] the most time\b", "stayed longest"),
    # A second question is dropped if the answer to the first holds it.
    (r"^(?:when|what time) (did [\w' -]+?),? and [\w ]*\b(?:leave|go|stop|wake)\b.*", r"how long \1"),
    (r",? (?:and|if so|and if so),? (?:when|(?:at )?what times?|for how long)\W*$|,? with times\b", ""),
    (r"^(?:an? |the )?(?:list|timeline|log) of (?=who\b|every(?:one|body))", ""),
    (r"^(?:an? |the )?(?:list|timeline|log) of (?:all )?(?:the )?(?:arrivals|visit\w+|people)\b", "who came"),
    (r"\b(?:all|through the) (day|night|morning|afternoon|evening)(?: long)?\b", r"always this \1"),
    (r"\b(?:(?:for )?the (?:whole|entire)|all (?:of )?the) time\b|\ball along\b", "always"),
    (r"(?<=was there )(?:ever )?(?:an?|any) (?:time|moment|point) (?:when|where|with|that)\b", "ever"),
    (r"^what am i (?:looking at|seeing)\b", "what do you see"),
    (r"^(?:go|skip|rewind) back (\w+ (?:sec|min|hour)\w*)\b", r"\1 ago"),
    (r"^([\w' -]+ or [\w' -]+), ((?:which|who) [\w ]+?)\W*$", r"\2, \1"),
    (r"^(?:the |an? )?((?!what|which)[\w' -]{1,24}?) (colou?r)(?=\W*$)", r"what \2 is the \1"),
    (r"^(?:the )?(?!head|the)(\w+) count\b", r"how many \1 so far"),
    (r"^(?:an? |the )?head ?count(?! of)(?=\W*$|.* now)", "how many people are there"),
    (r"\b(?:an? |the )?head ?count\b(?! of)", "how many people"),
    (r"^(?:the )?(first|last) (\w+) to (\w+)(?=\W*$)", r"which \2 did \3 \1"),
    (r"^who was (?:the )?(first|last)(?: one| person)? (?=(?:through|in|into|up|down|out|at|to the)\b)",
     r"who came \1 "),
    (r"^what was the (first|last) (\w+) to (?=show up|turn up|come|arrive|appear)", r"which \2 came \1 "),
    (r"(?<=^how long )\w+ the longest (?:visit|stay)(?: last)?", "did anyone stay longest"),
    (r"\b(?:did|does|do) ([\w' -]+) (?:spend|keep|stay) (?=\w+ing\b)", r"was \1 "),
    (r"\bstay(?:ed)? seated\b", "sit"),
    (r"^what time (did|does) the (clock|watch|timer) (?:show|say|read)\b", r"what \1 the \2 say"),
    (r"\b(?:have|has|had|keep|hold) (?:his|her|their|my) hands? on\b", "touch"),
    (r"\b(an?|the) couple\b(?! of)", "two people"),
    (r"(?<=ed )(?:out|in|over|up|down) (?=t?here\b)", ""),
    (r"\b(?:either|any|one) of them(?= (?:wear|carry|hold|sit|stand)ing\b)", "anyone"),
    # An empty place is nobody's being there.
    (rf"\b(?:the|my|our) (?:\w+ )?{PARKING}{_BECOMES} {DESERTED}\b", r"no car\1 there"),
    (rf"\b(?:it|(?:the|my|our) (?:\w+ )?{PLACE}){_BECOMES} {DESERTED}\b", r"nobody\1 there"),
    (rf"\b(?:it|(?:the|my|our) (?:\w+ )?{PLACE}){_BECOMES} (?:occupied|in use|staffed|manned)\b",
     r"anyone\1 there"),
    (r"^(?:has|have|did) every(?:one|body) (?:left|leave|gone?)(?: home| yet)*(?=\W*$)", "is nobody there"),
    (r"\bdid every(?:one|body) (?:leave|go)\b(?: home)?", "was nobody there"),
    (rf"^when was ([\w' ]+) {REMOVED}(?=\W*$)", r"when did \1 leave"),
    (rf"\b(?:been|get|got) {REMOVED}(?=\W*$| yet| today)", "left"),
    (r"\bdid (?:i|he|she|they|it|the \w+) do (?:that|it|this|so)\b|\bdid (?:that|it|this) happen\b",
     "was that"),
    (r"\bdid (?:i|he|she) (?:stop|finish)(?=\W*$)", "did that leave"),
    (r"\bdid (?:i|he|she|it|that) (?:start|begin)(?=\W*$)", "was that"),
    *CHANGES,
    (r"^(?:did|have) (?:i|we) (?:leave|left) ([\w' ]+ (?:on|open))(?=\W*$)", r"is \1 now"),
    (r"\bawake\b", "not sleeping"),
    (r"\bdid it stop (rain|snow)ing\b", r"did \1 leave"),
    (r"^how (?:soon did|long did it take for) (.*?)(?: to(?= \w+( \w+)?\W*$)|$)", r"when did \1"),
    (r"^how (?:long|soon) before (.+?) did (.+?)\W*$", r"how long between \2 and \1"),
    (r"^how soon after\b", "how long after"),
    (r"^how busy (is|was|has) (?:it|the \w+)(?: been)?", r"how many people \1 there"),
    (r"\b(?:while|whilst|when|since) (?:i|we) (?:was|were|have been|left|went|slept)\b[\w ]{0,16}", "so far"),
    (r"\b(?:at (?:any|some) (?:point|time|stage)|at all|even once|(?:up )?(?:until|till|to) now)\b", "ever"),
    (r"\b(?:right now|at (?:the|this) (?:moment|minute)(?! \w)|at present|atm|currently|presently"
     r"|as we speak|(?:right )?this (?:very )?second(?=\W*$)|as things stand|at this point|as it is now)\b",
     "now"),
    (r"^(?:the )?current (?:view|picture|scene|status)\b", "what do you see now"),
    (r"^\s*(?:is there )?any (?:footage|sightings?|video|signs?) of\b", "did you see"),
    (rf"\b(?:has|did) the camera {_SEE}\b", "did you see"),
    (r"^(?:(?:have (?:we|you|i) )?got|do (?:we|you|i) have)(?= an?\b| any| some)", "is there"),
    (r"\bdid you have(?= an?\b| any| some)", "was there"),
    (r"^(?:spot|see|notice|catch)(?= an?\b| any)", "did you see"),
    (r"^(how many [\w ]+) (?:can|do) you see\b", r"\1 are there"),
    (r"\b(?:the two|both|the pair) of them\b", "they"),
    (r"\bthe (?:very (?=first|last))", "the "),
    (r"(?<=[a-z])(?<!was)(?<!is) dressed(?: all)? in\b", " in"),
    (r"\bwho came and went\b|\bthe activity\b", "events"),
    (r"\bthe most recent\b", "the last"),
    (r"\b(?:in all|in total|altogether)\b", "so far"),
    (r"^(?:(?:did|have) (?:we|i) (?:get|have|had)|you did see|no(?= \w+s\b))\b", "were there"),
    (rf"\b(?:did |have )?you (first|last) {_SEE} ([\w' -]+)", r"was \2 \1 seen"),
    (r"^(?:the )?(?:most recent|latest|last) sighting of ([\w' -]+)", r"when was \1 last seen"),
    (r"^(?:the )?(?:first|earliest) (?:sighting|appearance) of ([\w' -]+)", r"when did \1 first appear"),
    (r"^(?:(?:what (?:is|was) )?the )?(?:time|arrival)(?: time)? of\b|^time ?stamps? (?:for|of)\b"
     r"|^how (?:early|late)\b", "when was"),
    (r"^where(?= (?:does|did) .* (?:appear|show up))", "when"),
    (r"^(?:total )?time spent by\b|^(?:what (?:is|was) )?(?:the )?length of(?=.* (?:visit|stay))",
     "how long was"),
    (rf"^{_AUXILIARY} ([\w' ]+) (?:stay|wait|here|there|for) "
     r"(?:long|(?:more|longer) than(?= \w+ (?:sec|min|hour)))\b.*",
     r"how long was \1 there"),
    (r"^count (?=how)|^(?:what (?:is|was) )(?=the (?:total )?(?:number|count) of)", ""),
    (r"^((?:how many|(?:the )?(?:total )?number of) [\w -]+?) (?:who|that)\b", r"\1"),
    (r"\bthe (blonde?|brunette)(?= (?:in|with|who|or|came?|le\w+|arrive\w*|was|is)\b|\W*$)",
     r"the \1 woman"),
    (r"\b(?:has|have) on(?=\W*$)", "is wearing"),
    (r"(?<=\w): (?=.* or )", ", "),
    (r"^(?:the )?(?:total )?number of(?! times)|\bhead ?count of\b", "how many"),
    (rf"^how many {_OF_THEM}(are|were) ({_COLOUR})\W*$", r"how many \1 \2 ones"),
    (rf"^how many {_OF_THEM}are (?!there)([\w-]+(?<!ing)(?: ones)?)\W*$", r"how many \1 are there"),
    (rf"^how many {_OF_THEM}were (?!there)([\w-]+(?<!ing)(?: ones)?)\W*$", r"how many \1 so far"),
    (rf"^how many (?:people )?{_OF_THEM}(?:had|wore|carried|were (?:wear|carry|hold)ing) ([\w -]+)",
     r"how many of them with \1 so far"),
    (r"\b(?:both|multiple|a couple of)\b(?! of| time| min| sec| hour| day| week)", "two"),
    # Unless they were together, it is visits that are counted.
    (r"^(?:did|has|have) (?:two|three|four|five|[2-5]) "
     r"(\w+ (?:come|been|go|gone|visit|arrive|pass)\b)(?!.*\b(?:together|once|same)\b)",
     r"how many \1 so far"),
    (r"\bat (?:once|the same time|one time)\b|\bsimultaneously\b", "together"),
    (r"^(\w+ (?:the|an?|my) [\w -]+?) and (?:the |an? |my )?(.*) together\b", r"\1 with a \2"),
    (r"^what (?:is|was) the longest (.*?)\W*$", r"how long \1 longest"),
    (r"\bthe longest(?=\W*$)", "longest"),
    (r"\b(?:have|had) ([\w -]+) with (?:them|him|her)\b", r"come with \1"),
    (r"\b(?:did|has|was) it (?:been |ever |start (?:to )?)?(rain|snow)\w*", r"was there \1"),
    (r"^(?:what )?(colou?r|make|breed|brand)(?=\W*$)", r"what \1 is it"),
    (r"^(?:i am )?(?:look|search)(?:ing)? for\b", "find"),
    (r"^(?:(?:was there|was|did|has) )?any(?:one|body)"
     rf"(?: else{_CAME}(?=\W*$)|(?: else)?{_CAME}(?= (?:after|before) (?:the|him|her|that|me)\b))",
     "who came"),
    (r"(?<=who) else\b", ""),
    (r"\b(?:not (?:wearing|carrying|holding)|with no)\b", "without"),
    (r"\b(?:stick|sticks|stuck) around\b", "stay"),
    (r"^(do|did|can) we see\b", r"\1 you see"),
    (r"^was that(?= an? )", "was there"),
    (r"^how long (?:(?:has|is) it (?:been )?)?since ([\w' -]+)", r"when was \1 last"),
    (r"^(?:list )?(?:every(?:one|body)|all (?:of )?(?:the )?people) (?:who|that)\b", "who"),
    (r"^list (?:all )?(?:of )?(?:the |my )?(?:visitors|people|visits|guests|customers)\b", "who came"),
    (r"\bthe (\w+) (?:who|that) (?:came|arrived|left)(?: in)? (first|second|third|last)\b", r"the \2 \1"),
    (r"^(?:did|has|was) (?:[\w ]+ deliver(?:ed)? \w+thing|\w+thing (?:been |get )?delivered)",
     "was there a parcel"),
    (r"^(?:the )?(first|second|third|last)(?=\W*$)", r"the \1 one"),
    (r"^what (?:is|was) the (first|last) thing (?:that happen\w+|to happen|you saw)", r"what came \1"),
    (r"^what did i (just )?(?:show(?: you)?|hold up)\b", r"what was i holding \1"),
    (r"\bjust(?=\W*$)", "just now"),
    (r"\bout of the ordinary\b", "unusual"),
    (r"^add up\b", "count"),
    (r"\b(\w+ ?(?:minutes?|mins?) (?:[0-5]?\d|five|ten|fifteen|twenty|thirty|forty|fifty))"
     r"(?=\W*$|,| ago\b| in\b)", r"\1 seconds"),
    (r"^list (?:all )?(?=the times)", ""),
    (r"\bhead(?:s|ed)? (?:off|out|away|home)\b", "leave"),
    (r"^have (?:you|we) had (an? [\w -]+?)(?: in| by| here)?(?= so far| today| yet|\W*$)", r"did \1 come"),
    (r"^(?:has|have) (the [\w -]+|s?he|they|any\w+) (?:still )?got "
     r"(?:(?:his|her|their) )?([\w -]+) on\b(?! (?:the|an?|his|her))",
     r"is \1 wearing \2"),
    (r"^(?:has|have) (the [\w -]+|s?he|they|any\w+) (?:still )?got\b", r"does \1 have"),
    (r"^([\w' -]+) (is|was|are|were) (what colou?r)\b", r"\3 \2 \1"),
    (r"^how (?:was|were) ([\w' ]+) dressed\b", r"what was \1 wearing"),
    (r"^(?:a )?description of\b", "describe"),
    (r"^(colou?r|make|breed) of\b", r"what was the \1 of"),
    (r"^who was (?:the )?next(?: person| one)? (?=after)", "who came "),
    (r"\bthe (?:thief|burglar|culprit|suspect)\b", "the person"),
    (r"(?<=\w )did we (?:get|have)(?= (?:our|the) )", "was"),
    (r"\bwhat sequence\b", "what order"),
    (r"\b(?:ahead of|prior to)\b", "before"),
    (r"\bbefore(?=\W*$)", "earlier"),
    (rf"^(?:did|has) any(?:one|body){_CAME} since(?: then)?\W*$", "who came next"),
    (r"\b(?:that|the) same\b", "that"),
    # The check knows "a woman with dark hair" better than "a dark-haired woman".
    (r"\b(?!the |an? )(\w+)[- ](hair|shirt|coat|jacket)(?:ed)? "
     r"(\w*man|guy|lady|person|girl|boy|kid|child|one)\b", r"\3 with a \1 \2"),
    (r"\bwith a (\w+ hair)\b", r"with \1"),
    # The subject, or the thing that it came after, may be put first.
    (rf"^((?:after|before) [\w' -]+), ({_ASKS}[^?]*)", r"\2 \1"),
    (rf"^((?:the|that|my) [\w' -]+), ((?:{_ASKS}|{_AUXILIARY} )[^?]*?)\b(?:it|he|she|they)\b", r"\2\1"),
    (rf"^((?:the|that|my) [\w' -]+), ({_ASKS}[^?]*?)\b(?:its|his|her|their) ([\w ]+)", r"\2the \3 of \1"),
)  # fmt: skip


def plain(sentence: str) -> str:
    text = NAMES_THE_VIDEO.sub("", respelt(sentence.lower())).lstrip(" ,")
    for pattern, replacement in (*_COURTESIES, *_PARAPHRASES):
        text = " ".join(re.sub(pattern, replacement, text).split())
    return text
