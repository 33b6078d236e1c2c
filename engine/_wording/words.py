"""The small, closed sets of English words from which a question's shape is told. Nouns need no list."""

import re
from collections.abc import Callable, Iterable

Rewrite = tuple[str, str | Callable[[re.Match[str]], str]]  # a pattern and its replacement


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def rewritten(text: str, rewrites: Iterable[Rewrite]) -> str:
    for pattern, replacement in rewrites:
        text = re.sub(pattern, replacement, text)
    return text


DEFINITE = word_set("the my our your that this those these his her their its")
INDEFINITE = word_set("a an any some another no")
# Before a name, these tell nothing that a picture could check.
IDLE = word_set(
    "each every either several more other different separate distinct unique individual new next same total "
    "single longest parked neighbours neighbors"
)
EVERYONE = word_set("everyone everybody every all")  # the check finds one, not all
WRITTEN = word_set("word words number letter text")  # before what is written
ANYONE = word_set(
    "anyone anybody someone somebody nobody no-one everyone everybody people person persons visitor "
    "visitors guest guests customer customers stranger strangers intruder intruders human humans visit "
    "client clients patron patrons attendee attendees "
    "visits shopper shoppers staff caller callers arrival arrivals thief burglar culprit suspect i me we us"
)
PRONOUNS = {
    **dict.fromkeys(("he", "him", "his"), "a man"),
    **dict.fromkeys(("she", "her"), "a woman"),
    **dict.fromkeys(("they", "them", "their"), "a person"),
    **dict.fromkeys(("it", "its", "that", "one"), ""),
}
PLAIN_NOUNS = {
    **dict.fromkeys(("guy", "guys", "men", "bloke", "chap", "gentleman", "fellow", "dude", "male"), "man"),
    **dict.fromkeys(("husband", "boyfriend", "dad", "father", "grandpa", "lad"), "man"),
    **dict.fromkeys(word_set("lady ladies women female wife girlfriend mum mom mother grandma"), "woman"),
    **dict.fromkeys(
        word_set(
            "son daughter brother sister friend neighbour neighbor boss colleague individual grandson "
            "granddaughter roommate flatmate housemate coworker partner passer-by passers-by passerby"
        ),
        "person",
    ),
    **dict.fromkeys(("kid", "kids", "children"), "child"),
}
PEOPLE = word_set("person man woman child boy girl")
ROLES = word_set(
    "worker employee colleague courier driver rider cyclist biker pedestrian jogger runner walker passenger "
    "student pupil teacher nurse doctor patient carer cleaner gardener builder plumber electrician mechanic "
    "engineer technician operator inspector manager clerk cashier waiter waitress chef cook barista guard "
    "officer cop soldier player dancer musician singer speaker presenter swimmer adult teenager teen baby "
    "toddler tenant landlord owner resident receptionist assistant nanny babysitter farmer"
)
# Where a verb is due, the word after one of these is that verb.
ACTORS = PEOPLE | ANYONE | set(PLAIN_NOUNS) | word_set("baby toddler dog dogs puppy cat cats kitten bird")
BODY = word_set(
    "hand arm elbow shoulder finger thumb foot feet leg knee hip lap head face forehead cheek chin nose "
    "ear eye eyebrow mouth tongue teeth neck hair paw tail beak wing"
)
VEHICLES = word_set("car van truck bus bike bicycle motorbike vehicle")
UNCOUNTED = word_set("smoke fire snow rain water mail post food rubbish trash litter traffic fog ice")
AMOUNTS = {word: word for word in ("two", "three", "four", "five")}
AMOUNTS |= {str(count): word for count, word in enumerate(tuple(AMOUNTS), 2)}
CLOTHES = word_set(
    "hat cap helmet hood hoodie mask coat jacket vest suit uniform shirt t-shirt top jumper sweater dress "
    "skirt jeans trousers shorts overalls apron glasses sunglasses boots hi-vis tracksuit cardigan fleece "
    "blouse tie scarf gown pyjamas leggings parka blazer sweatshirt polo anorak raincoat beanie scrubs "
    "trainers sneakers shoes gloves pants tee tshirt outfit stripes denim"
)
LASTING_LOOKS = word_set("hair beard moustache mustache ponytail")
PLACES = (
    "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth", "eleventh",
    "twelfth", "thirteenth", "fourteenth", "fifteenth", "sixteenth", "seventeenth", "eighteenth",
    "nineteenth", "twentieth",
)  # fmt: skip
ORDINALS = {
    **{word: place for place, word in enumerate(PLACES)},
    **{"1st": 0, "2nd": 1, "3rd": 2, **{f"{place + 1}th": place for place in range(3, len(PLACES))}},
    **{"earliest": 0, "last": -1, "latest": -1, "final": -1},
}
COLOURS = word_set(
    "black white grey gray red orange yellow green blue purple pink brown beige silver teal navy dark light"
)
HUES = COLOURS - word_set("black white grey gray silver dark light")

BE = word_set("is are am was were be been")
PAST = word_set("was were did had has have been")
AUXILIARIES = BE | PAST | word_set("do does can could will would should shall may might must")
QUESTION_WORDS = word_set("what which who whom whose when where why how")
PREPOSITIONS = word_set(
    "at in on to into onto from by of for with without near beside behind under over through across past "
    "along around round up down out off away back inside outside next front between about towards toward "
    "like above below beneath underneath against"
)
LINKS = word_set(
    "and or but than that which who if whether before after while during because until as so then"
)
TIMES = word_set("morning afternoon evening night day week weekend hour minute second start end beginning")
# A pattern for what may open any sentence, and adds nothing to it.
INTERJECTION = (
    r"(?:whoa|wow|oo?h|aw+|omg|lol|yo|ha(?:ha)*|hm+|um+|hey|hi|hello|ok|okay|btw|wait|phew|yikes)\b"
)
HERE = word_set("there here")
# Adverbs that add nothing to what is looked for.
FILLERS = word_set(
    "there here ever still yet already just again also even really actually exactly roughly currently now "
    "today first last all altogether total far once twice earlier later recently more most please "
    "right visible present anywhere somewhere home upstairs downstairs indoors outdoors nearby together "
    "always longest completely totally fully"
)
COMING = word_set(
    "come comes came coming arrive arrives arrived arriving appear appears appeared appearing enter enters "
    "entered entering show shows showed shown turn turns turned get gets got visit visits visited visiting "
    "pass passes passed passing walk walks walked drive drives drove driven ride rode run ran fly flew stop "
    "stops stopped drop dropped pull pulled return returns returned approach approached cross crossed "
    "deliver delivered pop popped step stepped wander wandered driving walking running "
    "ridden cycle cycled jog jogged sneak snuck land landed join joins joined"
)
LEAVING = word_set(
    "leave leaves left leaving disappear disappears disappeared vanish vanished exit exits exited depart "
    "departed go goes went gone"
)
STAYING = word_set(
    "stay stays stayed remain remained wait waited waiting sit sits sat sitting stand stands stood standing "
    "hang hung linger lingered spend spent park parked lie lay lying lain kneel kneeling crouch "
    "crouching hanging loiter loitered loitering lurk lurking staying"
)
SEEING = word_set(
    "see saw seen spot spotted notice noticed catch caught detect detected find found record recorded"
)
# What one picture shows of a thing, in answer to "what did he ...?" or "what was he ...?".
SHOWING = word_set(
    "wear wears wore wearing worn carry carries carried carrying hold holds held holding look looks looked "
    "bring brought riding driving pushing doing written printed typed displayed dressed say says showing"
)
STATES = word_set("open opened closed shut empty full lit")
STATES_SAID_AS = {"opened": "open", "shut": "closed"}
SWITCHED = word_set("light lamp tv telly television screen monitor headlight")  # seen to be on or off
TAKING = word_set("taking picking grabbing stealing using moving carrying holding pushing walking bringing")
IRREGULAR_PAST = dict(
    pair.split(":")
    for pair in word_set(
        "came:come went:go left:leave saw:see seen:see drove:drive rode:ride ran:run flew:fly sat:sit "
        "stood:stand brought:bring wore:wear held:hold took:take taken:take ate:eat eaten:eat fell:fall "
        "fallen:fall slept:sleep fed:feed stole:steal stolen:steal broke:break broken:break threw:throw "
        "drank:drink lay:lie lain:lie rang:ring dug:dig made:make gone:go got:get driven:drive "
        "bought:buy caught:catch woke:wake gave:give paid:pay won:win swam:swim thrown:throw bent:bend "
        "began:begin ridden:ride worn:wear shook:shake drew:draw wrote:write spent:spend kept:keep "
        "done:do stuck:stick "
        "became:become hid:hide hidden:hide given:give sent:send built:build spilt:spill knelt:kneel"
    )
)
# Verbs that are seldom the end of a thing's name, as "cup" and "handle" can be. So the name ends before them.
DOING = frozenset(
    verb + ending
    for verb in word_set(
        "take put eat use pick give make set try buy pay throw kick push grab move fall climb jump reach "
        "write read drink lift steal knock pour wipe cut draw hide choose become start begin finish keep "
        "spend spill fetch hit break send sleep smile laugh talk speak feed dig swim crawl bend lean add "
        "remove unload let chase touch tell raise"
    )
    for ending in ("", "es" if verb.endswith(("ch", "sh")) else "s")
)
# These are said of a thing, and aren't a part of its name, when they end a sentence.
CONDITIONS = word_set("free busy clear taken occupied wet dry dirty tidy upright alone locked safe")
VERBS = COMING | LEAVING | STAYING | SEEING | SHOWING
# Nouns for the recording, or for no thing that a picture could show.
NO_THING = word_set(
    "video clip footage recording film movie stream feed camera scene scenes segment frame frames picture "
    "view shot image story plot theme mood tone atmosphere purpose reason goal meaning moral most "
    "outcome result climax sequence setting action actions activity event events process step task time "
    "times point moment order anything something nothing everything thing things stuff sound noise music "
    "song voice you length log gist bit part half rest gap other others so timestamp"
)
# Any of these shows that no picture holds the answer, and any of the next that no single one does.
UNSEEN = word_set(
    "why because reason purpose intend intention infer imply suggest hear heard sound sounds noise loud "
    "music song speak speaking spoke shout shouted ring bark barked barking arguing accent genre joke motive "
    "mention mentioned subtitle subtitles narrator plot theme themes moral protagonist"
)
BEYOND_A_PICTURE = UNSEEN | word_set(
    "trying mean meant think opinion should would will might explain likely talking chatting worth story "
    "character characters film movie scenes overall throughout while during whilst fast faster slowly "
    "speed direction change changed changes differ difference compared same happen happens"
)
# These are found by finding what they are on.
MARKINGS = word_set("plate number numbers letter letters word words text logo name writing brand")
# "He" and "she" never mean one of these.
THINGS = word_set(
    "car van truck lorry bus taxi bike bicycle vehicle door gate parcel package box bag light "
    "table desk chair shelf window floor room"
)
# What fills a picture is never missing from it.
SURROUNDINGS = word_set(
    "weather sky room wall floor ground background foreground light lighting shop street garden colour color"
)
# A pattern for a place that is called empty when nobody is in it, as a bowl or a shelf is not.
PLACE = (
    r"(?:\w*room|office|desk|hall\w*|shop|store|house|kitchen|area|reception|counter|lobby|street|seat|chair"
    r"|(?<!dog )(?<!cat )bed|place|corridor|aisle|till|checkout|porch|\w*yard|garden|pool|court|pitch"
    r"|gym|cafe|building|studio|lab|workshop|warehouse|sofa|couch|scene|frame|class|lounge|gallery|park|field|road|space)"
)
CONTAINER = (
    r"(?:bowl|dish|plate|cup|mug|glass|bottle|jar|bin|box|crate|basket|tray|shelf|rack|belt|conveyor|feeder)"
)
PARKING = r"(?:drive(?:way)?|garage|car ?park|(?:parking )?(?:lot|bay|spot)|parking space)"
REMOVED = "(?:taken(?: away)?|removed|stolen|collected|picked up|towed)"
_ANIMALS = word_set("horse pony cow rabbit parrot hamster fox pet animal")  # that people call "he" or "she"
_SHORT_PARTICIPLES = word_set("being going used began took")
_ABSTRACT_ENDINGS = ("tion", "sion", "ment", "ness", "ity", "ance", "ence", "ship", "ism", "ogy")
_CONCRETE = word_set(
    "station television lotion junction intersection reception construction motion mansion position "
    "condition expression caption equipment instrument pavement apartment basement ornament monument "
    "collision explosion "
    "document cement garment moment harness city entrance ambulance appliance distance fence licence ship"
)


def is_abstract(word: str) -> bool:
    singular = word if word.endswith("ss") else word.removesuffix("s")
    return singular.endswith(_ABSTRACT_ENDINGS) and singular not in _CONCRETE


def is_someone(noun: str) -> bool:
    return noun.rpartition(" ")[2] in PEOPLE | ROLES or noun.endswith("man")


def is_alive(noun: str) -> bool:
    return is_someone(noun) or noun.rpartition(" ")[2] in ACTORS | _ANIMALS


def is_participle(word: str) -> bool:
    return (len(word) > 5 and word.endswith(("ing", "ed"))) or word in _SHORT_PARTICIPLES


def with_ing(verb: str) -> str:
    verb = IRREGULAR_PAST.get(verb, verb)
    if re.search(r"[aeiouy].*ing$", verb):
        return verb
    if re.search(r".[^e]ed$", verb):
        return re.sub("i?ed$", "ying" if verb.endswith("ied") else "ing", verb)
    if re.fullmatch(r"(?:for|over|un|up)?[^aeiou]+[aeiou][^aeiouwxy]", verb):
        return f"{verb}{verb[-1]}ing"
    return re.sub(r"(?<=[^e])e$", "", re.sub("ie$", "y", verb)) + "ing"
