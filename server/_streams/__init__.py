"""The streams that are served: the hub that names them, the owner of each, and the store on disk."""

from longwatch.server._streams.chat import Chat
from longwatch.server._streams.chat_file import TimeLink, Turn
from longwatch.server._streams.clock import VideoFile
from longwatch.server._streams.files import check_can_take_file, read_file
from longwatch.server._streams.housekeeping import keep_house
from longwatch.server._streams.hub import Hub, checked_question
from longwatch.server._streams.state_dir import StateDir
from longwatch.server._streams.stream import Phase, ServedStream
