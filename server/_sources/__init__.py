"""Where frames come from, and the inbox in which a stream's newest frame waits for the engine."""

from longwatch.server._sources.inbox import Inbox
from longwatch.server._sources.inputs import parse_sources
from longwatch.server._sources.pictures import Picture, decode_image
from longwatch.server._sources.publisher import Publisher
from longwatch.server._sources.reader import Reader
from longwatch.server._sources.uploads import UploadReader, check_upload
