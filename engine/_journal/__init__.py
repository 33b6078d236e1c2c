"""A stream's second memory: keyframes that are found by an index, and looked at one at a time."""

from longwatch.engine._journal.accounts import account, further_act
from longwatch.engine._journal.act_search import ActSearch
from longwatch.engine._journal.captions import (
    WRITING,
    activity,
    caption,
    invents_someone,
    portrait,
    said_of,
    without_brands,
)
from longwatch.engine._journal.census import Census
from longwatch.engine._journal.checking import check, deciding_light_test, is_plain_in
from longwatch.engine._journal.close_ups import close_up_of, is_half_hidden, on_one_side
from longwatch.engine._journal.contrast import Contrast, contrast
from longwatch.engine._journal.counting import number_like, number_of
from longwatch.engine._journal.detectable import DETECTED_AS, is_a_vehicle, is_an_animal, kind_of, movers_in
from longwatch.engine._journal.differences import Difference, differences, last_unchanged
from longwatch.engine._journal.displays import Display, Spell, joined, probes_among
from longwatch.engine._journal.events import (
    Happening,
    caption_ahead,
    events,
    happenings_between,
    most_different,
)
from longwatch.engine._journal.following import MAX_TOGETHER
from longwatch.engine._journal.glimpse import Glimpse
from longwatch.engine._journal.hiding import rejoined
from longwatch.engine._journal.index import Index, load_index
from longwatch.engine._journal.individuals import individuals
from longwatch.engine._journal.journal import Gap, Journal
from longwatch.engine._journal.keyframe import GAP_SECONDS, PICTURE_EDGE, Keyframe
from longwatch.engine._journal.light import Light
from longwatch.engine._journal.lighting import COVERED, OUTAGE, darkness_test, light_test
from longwatch.engine._journal.looking import UNFINISHED, Looker
from longwatch.engine._journal.movement import (
    Direction,
    Stop,
    across,
    approach,
    heading,
    is_ahead,
    movements,
    path,
)
from longwatch.engine._journal.nearness import close_spells
from longwatch.engine._journal.opinions import BE_BRIEF, is_borne_out, is_so, referees_answer
from longwatch.engine._journal.pictures import Sketch, cropped, decoded, differs, is_relit, sketch_of
from longwatch.engine._journal.same_scene import is_same_light
from longwatch.engine._journal.search import (
    BLINK_SECONDS,
    DESCRIBED_PERSON,
    DOUBTED_ODDS,
    FIRST_YES,
    PLAINLY_ABSENT,
    SURE_ODDS,
    Search,
    Visit,
)
from longwatch.engine._journal.spotting import LIKELY, spots
from longwatch.engine._journal.standstills import standstills
from longwatch.engine._journal.stirring import is_same_view, stirrings, view_shifts
from longwatch.engine._journal.traffic import Traffic, traffic_in
from longwatch.engine._journal.traits import OTHER_SEX, head_of, question_about, takes_reading
from longwatch.engine._journal.whereabouts import whereabouts_in
