"""The fixed bounds on what clients can ask of the server. docs/access.md states them."""

MEGABYTE = 1024 * 1024

MAX_BODY_BYTES = 1 * MEGABYTE
MAX_IMAGE_BYTES = 16 * MEGABYTE
MAX_UPLOAD_BYTES = 512 * MEGABYTE
MAX_PIXELS = 4096 * 4096

MAX_QUESTION_CHARACTERS = 2000
MAX_HISTORY_TURNS = 8
MAX_STOPS = 64
MAX_WAITING_QUESTIONS = 32
MAX_CHAT_TURNS, MAX_OPEN_TURNS = 50, 4  # of each stream's chat on the page

MAX_ALERTS_KEPT, MAX_ALERT_BYTES = 2000, 128 * MEGABYTE  # of all streams
MAX_ALERTS_REPLAYED = 64  # to a subscriber that catches up
MAX_PENDING_DELIVERIES = 500  # for each destination
MAX_DELIVERY_SECONDS = 24 * 3600
MAX_ALERT_SUBSCRIBERS = 64

MAX_CONNECTIONS = 512
MAX_IMAGES_AT_ONCE = 16
MAX_OFFERS_AT_ONCE = 16
MAX_UPLOADS_AT_ONCE = 2
BODY_PAUSE_SECONDS = 30  # the longest silence in the middle of a request's body
